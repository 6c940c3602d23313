"""Pretrained transformers, as KerasHub loads them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from keras_uncertainty.errors import KuzError, import_extra
from keras_uncertainty.text.pieces import PieceVocabulary


class Pieces(NamedTuple):
    """A checkpoint's word pieces.

    Attributes:
        vocabulary: Ours, whose words are two reserved ones and then the checkpoint's, in its order.
        unknown, first, last: The checkpoint's own ids of the unknown piece, and of the two that
            frame a sentence.
    """

    vocabulary: PieceVocabulary
    unknown: int
    first: int
    last: int


def load_pieces(name: str) -> Pieces:
    with _loading(name) as (hub, preset):
        tokenizer = hub.tokenizers.Tokenizer.from_preset(preset)
    if isinstance(tokenizer, hub.tokenizers.WordPieceTokenizer):
        options, unknown = {"lower": tokenizer.lowercase}, tokenizer.oov_token
    elif isinstance(tokenizer, hub.models.RobertaTokenizer):
        merges = (
            merge if isinstance(merge, str) else " ".join(merge) for merge in tokenizer.merges
        )
        # KerasHub keeps the first line of `merges.txt`, which is a comment.
        options, unknown = {"merges": [m for m in merges if not m.startswith("#version")]}, "<unk>"
    else:
        raise KuzError(f"{name} is not a BERT, DistilBERT or RoBERTa checkpoint. Give one that is.")
    pieces = sorted(tokenizer.get_vocabulary(), key=_ids_of(tokenizer).__getitem__)
    return Pieces(
        PieceVocabulary(["[PAD]", "[UNK]", *pieces], **options),
        pieces.index(unknown) if unknown in pieces else 0,
        tokenizer.start_token_id,
        tokenizer.end_token_id,
    )


def _ids_of(tokenizer: Any) -> dict[str, int]:
    stored = tokenizer.vocabulary
    return stored if isinstance(stored, dict) else {piece: i for i, piece in enumerate(stored)}


def load_backbone(name: str, dropout: float, precision: str) -> Any:
    with _loading(name) as (hub, preset):
        return hub.models.Backbone.from_preset(preset, dropout=dropout, dtype=precision)


@contextmanager
def _loading(name: str) -> Iterator[tuple[Any, str]]:
    """Yield KerasHub and its name for the checkpoint."""
    hub = import_extra("keras_hub", "transformer")
    on_hugging_face = "/" in name and "://" not in name and not Path(name).is_dir()
    try:
        yield hub, f"hf://{name}" if on_hugging_face else name
    except Exception as error:  # KerasHub and the hubs' clients raise errors with no common base.
        raise KuzError(
            f"Cannot load the checkpoint {name} ({type(error).__name__}). Check the network, and "
            "give a Hugging Face name, a KerasHub preset or a folder."
        ) from error
