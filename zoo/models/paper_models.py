"""The neural rows of the paper's tables, with the sizes of its Tables 8 and 9.

Each factory gives the sizes for bio, which users' own data gets too; its decorator gives those
that differ for wiki.
"""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from keras_uncertainty.zoo.models.architecture import Architecture
from keras_uncertainty.zoo.models.registry import ZooModel, add_model, summary_of

Row = Callable[[], Architecture]

# The paper gives no sizes for SST-2, only that its filters have several widths.
_TREEBANK = {"filters": 100, "filter_widths": (3, 4, 5), "hidden_units": 200, "k": 3}


def _build(vocabulary: Any, cue_vectors: Any, **settings: Any) -> Any:
    spec = Architecture(**settings)

    from keras_uncertainty.zoo.models.network import build_network

    return build_network(vocabulary, cue_vectors, spec)


def _row(**wiki: int) -> Callable[[Row], Row]:
    def register(row: Row) -> Row:
        model = ZooModel(
            row.__name__,
            summary_of(row),
            _build,
            defaults=asdict(row()),
            uses_cues=lambda settings: Architecture(**settings).source == "external",
            by_corpus={"wiki": wiki, "sst2": _TREEBANK, "sst5": _TREEBANK},
        )
        add_model(model)
        return row

    return register


@_row(hidden_units=100)
def rnn() -> Architecture:
    """Bidirectional GRU (row 2)."""
    return Architecture("rnn", hidden_units=500)


@_row(hidden_units=200)
def cnn() -> Architecture:
    """CNN with 3-max pooling (row 3)."""
    return Architecture("cnn", hidden_units=500)


@_row(hidden_units=100)
def rnn_att_only() -> Architecture:
    """GRU, with internal attention in place of its last state (row 4)."""
    return Architecture("rnn", "internal", "hidden", attention_only=True, hidden_units=500)


@_row(hidden_units=200)
def rnn_int_hidden() -> Architecture:
    """GRU, and internal attention on its states (row 5)."""
    return Architecture("rnn", "internal", "hidden", hidden_units=50)


@_row(hidden_units=500)
def cnn_att_only() -> Architecture:
    """CNN, with internal attention in place of pooling (row 6)."""
    return Architecture("cnn", "internal", "hidden", attention_only=True, filters=100)


@_row(filters=200, hidden_units=200)
def cnn_int_hidden() -> Architecture:
    """CNN, and internal attention on its convolution (row 7)."""
    return Architecture("cnn", "internal", "hidden", filters=100, hidden_units=500)


@_row(hidden_units=100)
def rnn_int_word() -> Architecture:
    """GRU, and internal attention on the words (row 8)."""
    return Architecture("rnn", "internal", "word", hidden_units=50)


@_row(hidden_units=200)
def rnn_ext_hidden() -> Architecture:
    """GRU, and external attention on its states (row 9)."""
    return Architecture("rnn", "external", "hidden", rnn_units=30, hidden_units=100)


@_row(hidden_units=200, attention_units=100)
def rnn_ext_word() -> Architecture:
    """GRU, and external attention on the words (row 10)."""
    return Architecture("rnn", "external", "word", hidden_units=50)


@_row()
def cnn_int_word() -> Architecture:
    """CNN, and internal attention on the words (row 11)."""
    return Architecture("cnn", "internal", "word")


@_row(hidden_units=200, attention_units=200)
def cnn_ext_hidden() -> Architecture:
    """CNN, and external attention on its convolution (row 12)."""
    return Architecture("cnn", "external", "hidden", hidden_units=500, attention_units=100)


@_row(filters=100, hidden_units=200, attention_units=200)
def cnn_ext_word() -> Architecture:
    """CNN, and external attention on the words (row 13, the paper's best)."""
    return Architecture("cnn", "external", "word", hidden_units=50, attention_units=100)


@_row(filters=100, hidden_units=200)
def cnn_ext_match() -> Architecture:
    """Row 13, scoring each word by the cue that it most resembles (not in the paper)."""
    return replace(cnn_ext_word(), scoring="best_cue")


@_row(filters=100, attention_units=200, k=50)
def cnn_ext_word_kavg() -> Architecture:
    """Row 13, averaging only the k heaviest words (Table 4)."""
    return replace(cnn_ext_word(), selection="kavg", k=10, hidden_units=200)


@_row(filters=100, attention_units=200, k=3, hidden_units=200)
def cnn_ext_word_perdim() -> Architecture:
    """Row 13, keeping each dimension's k largest weighted values in order (Table 4)."""
    return replace(cnn_ext_word(), selection="perdim", k=20, hidden_units=500)


@_row(filters=100, attention_units=200, k=1, hidden_units=500)
def cnn_ext_word_perpos() -> Architecture:
    """Row 13, keeping the k heaviest words in order (Table 4)."""
    return replace(cnn_ext_word(), selection="perpos", k=3, hidden_units=200)
