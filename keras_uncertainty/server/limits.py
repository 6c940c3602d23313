"""What one request may ask for. docs/serving.md has the same table."""

from collections.abc import Sequence
from http import HTTPStatus

from keras_uncertainty.documents.files import MEGABYTE
from keras_uncertainty.documents.splitting import MAX_SENTENCE
from keras_uncertainty.errors import KuzError
from keras_uncertainty.inference import Detector, Prediction

MAX_BODY_BYTES = 10 * MEGABYTE
MAX_BODY_SECONDS = 30
MAX_CHARACTERS = 1_000_000
MAX_SENTENCES = 10_000
#: Each cue repeats the text of its scope, so an answer can grow as the square of its sentence.
MAX_CUES_A_SENTENCE = 100
#: The signature `explain` pads each sentence to the longest, and gives some 20 numbers a token.
MAX_PADDED_TOKENS = 100_000
#: The requests that are being read, or that wait for the model.
MAX_REQUESTS = 128
_SENTENCES_A_CHECK = 256


class Refusal(KuzError):
    """A request that gets an error status, and this message, in place of an answer."""

    def __init__(self, message: str, status: int = HTTPStatus.BAD_REQUEST) -> None:
        super().__init__(message)
        self.status = status


def too_large(subject: str, limit: int, unit: str, remedy: str = "Send it in parts.") -> Refusal:
    message = f"{subject} has more than {limit:,} {unit}, this server's limit. {remedy}"
    return Refusal(message, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)


def sentence_too_long() -> Refusal:
    return too_large("A sentence", MAX_SENTENCE, "characters", "Check that it is prose.")


def check_totals(sentences: int, characters: int) -> None:
    if sentences > MAX_SENTENCES:
        raise too_large("The text", MAX_SENTENCES, "sentences")
    if characters > MAX_CHARACTERS:
        raise too_large("The text", MAX_CHARACTERS, "characters")


def check_sentences(texts: Sequence[str]) -> None:
    lengths = list(map(len, texts))
    check_totals(len(texts), sum(lengths))
    if max(lengths) > MAX_SENTENCE:
        raise sentence_too_long()


def predict_within_limits(detector: Detector, texts: Sequence[str]) -> list[Prediction]:
    """Predict a part at a time, so that a sentence with too many cues stops the work early."""
    predictions = []
    for start in range(0, len(texts), _SENTENCES_A_CHECK):
        for found in detector.predict(texts[start : start + _SENTENCES_A_CHECK]):
            if len(found.cues or ()) + len(found.other_cues or ()) > MAX_CUES_A_SENTENCE:
                raise too_large("A sentence", MAX_CUES_A_SENTENCE, "cues", "Split it.")
            predictions.append(found)
    return predictions
