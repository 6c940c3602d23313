"""From a whole document, as text or as a file, to the records that `kuz predict` writes."""

from collections.abc import Iterable
from http import HTTPStatus
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from keras_uncertainty.documents import DOCUMENT_SUFFIXES, Sentence, read_document
from keras_uncertainty.documents.reading import text_sentences
from keras_uncertainty.documents.splitting import SentenceTooLong
from keras_uncertainty.errors import KuzError
from keras_uncertainty.inference import Detector, Prediction
from keras_uncertainty.server import limits
from keras_uncertainty.server.bodies import json_object
from keras_uncertainty.server.limits import Refusal
from keras_uncertainty.streaming.fields import add_verdict, fields_of

#: The suffixes of the files that the server reads.
SUFFIXES = (".txt", *DOCUMENT_SUFFIXES, ".xml")
#: Every record repeats its source.
MAX_SOURCE = 1_000
_EXAMPLE = '{"text": "It may rain. It is June.", "source": "notes"}'

Scored = list[tuple[Sentence, Prediction]]


def score_text(detector: Detector, text: str) -> Scored:
    """Return the sentences of plain text, each with its prediction."""
    limits.check_totals(0, len(text))
    try:
        return _scored(detector, _within_limits(text_sentences([text], detector.language)))
    except SentenceTooLong:
        raise limits.sentence_too_long() from None


def text_records(detector: Detector, body: bytes) -> list[dict[str, Any]]:
    """Return the records for a JSON object with a `text`, and perhaps a `source`."""
    fields = json_object(body, _EXAMPLE)
    text, source = fields.pop("text", None), fields.pop("source", None)
    if fields or not isinstance(text, str) or not isinstance(source, str | None):
        raise Refusal(f'Give the string "text", and no other field but "source": {_EXAMPLE}.')
    _check_source(source or "")
    return _records(detector, score_text(detector, text), source, ("start", "end"))


def file_records(detector: Detector, body: bytes, name: str, encoding: str) -> list[dict[str, Any]]:
    """Return the records for the bytes of a file, whose name tells its format."""
    _check_source(name)
    suffix = PurePosixPath(name).suffix.lower()
    if suffix not in SUFFIXES:
        raise Refusal(
            f"The name {name!r} is not a document's. End it in one of {', '.join(SUFFIXES)}.",
            HTTPStatus.UNSUPPORTED_MEDIA_TYPE,
        )
    # A reader that a limit has stopped still has its file open, which Windows cannot delete.
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        # The readers take paths. Of the client's name, only a known suffix reaches the disk.
        path = Path(scratch, f"upload{suffix}")
        path.write_bytes(body)
        try:
            sentences = _within_limits(read_document(path, None, encoding, detector.language))
        except Refusal:
            raise
        except KuzError as error:
            if isinstance(error.__cause__, SentenceTooLong):
                raise limits.sentence_too_long() from None
            message = str(error).replace(str(path), name).replace("--encoding", "?encoding=")
            raise Refusal(message) from error
    places = ("start", "end") if suffix == ".txt" else ("start", "end", "page", "section")
    return _records(detector, _scored(detector, sentences), name, places)


def _check_source(source: str) -> None:
    if len(source) > MAX_SOURCE:
        raise limits.too_large("The document's name", MAX_SOURCE, "characters", "Shorten it.")


def _within_limits(sentences: Iterable[Sentence]) -> list[Sentence]:
    """Return the sentences, or stop reading at the first that is past a limit."""
    kept, characters = [], 0
    for sentence in sentences:
        kept.append(sentence)
        limits.check_totals(len(kept), characters := characters + len(sentence.text))
    return kept


def _scored(detector: Detector, sentences: list[Sentence]) -> Scored:
    predictions = limits.predict_within_limits(detector, [sentence.text for sentence in sentences])
    return list(zip(sentences, predictions, strict=True))


def _records(
    detector: Detector, scored: Scored, source: str | None, places: tuple[str, ...]
) -> list[dict[str, Any]]:
    verdict = fields_of(detector)
    return [
        add_verdict({"text": sentence.text}, found, verdict, sentence.locate)
        | {"source": source}
        | {name: getattr(sentence, name) for name in places}
        for sentence, found in scored
    ]
