"""What Adel & Schütze 2017 report, and how their tables are laid out."""

from collections.abc import Mapping
from typing import NamedTuple

CONTROL = "cnn_ext_word_random_cues"


class Row(NamedTuple):
    """A row's number in the paper, and its F1 on wiki and bio and accuracy on SST-2, in percent."""

    number: int | None
    wiki: float | None
    bio: float | None
    sst2: float | None = None


ROWS = {
    "svm_cues": Row(1, 62.01, 78.64),
    "rnn": Row(2, 59.82, 84.69),
    "cnn": Row(3, 64.94, 84.23, 84.84),
    "rnn_att_only": Row(4, 62.02, 85.32),
    "rnn_int_hidden": Row(5, 58.96, 84.88),
    "cnn_att_only": Row(6, 53.44, 82.85, 83.56),
    "cnn_int_hidden": Row(7, 66.49, 84.69, 85.22),
    "rnn_int_word": Row(8, 62.18, 84.81),
    "rnn_ext_hidden": Row(9, 61.19, 84.62),
    "rnn_ext_word": Row(10, 61.87, 84.41),
    "cnn_int_word": Row(11, 65.13, 84.99, 86.11),
    "cnn_ext_hidden": Row(12, 64.14, 84.73, 86.06),
    "cnn_ext_word": Row(13, 67.08, 85.57, 86.89),
    "cnn_ext_word_kavg": Row(None, 67.52, 84.36, 86.39),
    "cnn_ext_word_perdim": Row(None, 66.73, 84.05, 87.00),
    "cnn_ext_word_perpos": Row(None, 66.50, 84.03, 87.22),
    "hmm_cues": Row(None, 63.97, 80.15),
    "crf_cues": Row(None, 55.05, 86.79),
    CONTROL: Row(None, None, None),
}

#: Section 5.2: precision and recall on wiki.
PRECISION_RECALL = {
    "cnn": (52.5, 85.1),
    "cnn_ext_word": (58.6, 78.3),
    "rnn": (75.2, 49.6),
    "rnn_ext_word": (76.3, 52.0),
}


class Table(NamedTuple):
    """One of the tables.

    Attributes:
        stars: For a corpus, the models that the paper marks as significantly worse than its best.
    """

    title: str
    corpora: tuple[str, ...]
    models: tuple[str, ...]
    stars: Mapping[str, tuple[str, ...]] = {}
    recipe: str = "default"


_HEDGES = ("wiki", "bio")
_RNN_ALONE = ("rnn", "rnn_att_only", "rnn_int_hidden")
_RNN_FOCUS = ("rnn", "rnn_int_hidden", "rnn_int_word", "rnn_ext_hidden", "rnn_ext_word")
_CNN_FOCUS = ("cnn_int_hidden", "cnn_int_word", "cnn_ext_hidden", "cnn_ext_word")
_SELECTIONS = ("cnn_ext_word", "cnn_ext_word_kavg", "cnn_ext_word_perdim", "cnn_ext_word_perpos")

TABLES = [
    Table(
        "Table 1: baselines",
        _HEDGES,
        ("svm_cues", "rnn", "cnn"),
        stars={"wiki": ("svm_cues", "rnn"), "bio": ("svm_cues",)},
    ),
    Table(
        "Table 2: attention alone or combined",
        _HEDGES,
        (*_RNN_ALONE, "cnn", "cnn_att_only", "cnn_int_hidden"),
        stars={"wiki": (*_RNN_ALONE, "cnn", "cnn_att_only")},
    ),
    Table(
        "Table 3: focus and source",
        _HEDGES,
        (*_RNN_FOCUS, "cnn", *_CNN_FOCUS),
        stars={"wiki": (*_RNN_FOCUS, "cnn", "cnn_int_word", "cnn_ext_hidden"), "bio": ("cnn",)},
    ),
    Table("Table 4: averaging or keeping the order", _HEDGES, _SELECTIONS),
    Table(
        "Table 5: earlier systems",
        _HEDGES,
        ("svm_cues", "hmm_cues", "crf_cues", "cnn_ext_word", "cnn_ext_word_kavg"),
    ),
    Table("Table 6: focus and source on SST-2", ("sst2",), ("cnn", "cnn_att_only", *_CNN_FOCUS)),
    Table("Table 7: averaging or keeping the order on SST-2", ("sst2",), _SELECTIONS),
    Table(
        "Control: random vectors in place of the cues",
        (*_HEDGES, "sst2"),
        ("cnn", "cnn_int_word", "cnn_ext_word", CONTROL),
    ),
    Table(
        "The paper's own recipe",
        _HEDGES,
        ("cnn", "cnn_ext_word"),
        stars={"wiki": ("cnn",), "bio": ("cnn",)},
        recipe="paper",
    ),
]

#: The rows that carry the paper's main claim, and so get several seeds.
SEEDED = ("cnn", "cnn_int_word", "cnn_ext_word", CONTROL)
#: Figures 6 and 9 compare these two on wiki.
FIGURE_MODELS = ("cnn_ext_word", "rnn_ext_word")
