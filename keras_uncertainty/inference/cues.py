"""From a tagger's probabilities for each token to the spans of the cues."""

import numpy as np

from keras_uncertainty.inference.prediction import Cue
from keras_uncertainty.text import Tokenizer


def find_cues(
    text: str, tokenizer: Tokenizer, inside: np.ndarray, starts: np.ndarray
) -> tuple[Cue, ...]:
    """Return the cues of a sentence that is uncertain, of which there is at least one.

    A token is in a cue if it is at least half as likely to be as the likeliest token. Neighbours
    form one cue, unless the second probably starts its own, as in "may" and "suggest".
    """
    offsets = tokenizer.offsets(text)
    probabilities = inside[: len(offsets)].tolist()
    least = max(probabilities, default=0) / 2
    spans: list[tuple[int, int]] = []
    previous = None
    for index, probability in enumerate(probabilities):
        if probability >= least:
            start, end = offsets[index]
            if previous == index - 1 and starts[index] < 0.5:
                start, _ = spans.pop()
            spans.append((start, end))
            previous = index
    return tuple([Cue(text[start:end], start, end) for start, end in spans])
