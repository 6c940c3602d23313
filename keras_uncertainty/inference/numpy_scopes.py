"""`ScopePointer` in NumPy, for the few tokens that turn out to be cues."""

import numpy as np

from keras_uncertainty.inference.numpy_network import NumpyNetwork
from keras_uncertainty.tagger_weights import BETWEEN_SCALE, SCOPE_PARTS

#: About this many pairs of a cue and a token of its sentence are scored together.
_PAIRS_AT_ONCE = 4096


def find_scopes(
    network: NumpyNetwork, ids: np.ndarray, bounds: np.ndarray, cues: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the first and the last token of the scope of a cue at each of the tokens `cues`.

    The sentences' `ids` lie end to end, and start at `bounds`. Those without a cue cost nothing.
    """
    sentences = np.searchsorted(bounds, cues, side="right") - 1
    batches = np.diff(bounds)[sentences].cumsum() // _PAIRS_AT_ONCE
    first, last = np.empty((2, len(cues)), np.intp)
    for batch in np.split(np.arange(len(cues)), np.flatnonzero(np.diff(batches)) + 1):
        if not len(batch):
            continue
        needed, which = np.unique(sentences[batch], return_inverse=True)
        lengths = bounds[needed + 1] - bounds[needed]
        tokens = _ranges(bounds[needed], lengths)
        features = network.score(ids[tokens], lengths)
        # From here on, a token is counted among those of the needed sentences.
        starts = (lengths.cumsum() - lengths)[which]
        at = cues[batch] - bounds[sentences[batch]] + starts
        for_start, for_end = np.split(features, 2, axis=1)
        first[batch] = tokens[_best_edges(for_start, at, starts, at + 1, is_end=False)]
        last[batch] = tokens[_best_edges(for_end, at, at, starts + lengths[which], is_end=True)]
    return first, last


def _best_edges(
    features: np.ndarray, cues: np.ndarray, starts: np.ndarray, stops: np.ndarray, is_end: bool
) -> np.ndarray:
    """Return the best token in `[start, stop)` for each cue, by `(members, 4 * units, tokens)`."""
    gate, cue, edge, between = np.split(features, SCOPE_PARTS, axis=1)
    running = between.cumsum(axis=-1)
    passed = BETWEEN_SCALE * (running if is_end else between - running)
    sizes = stops - starts
    edges, firsts = _ranges(starts, sizes), sizes.cumsum() - sizes
    hidden = (edge + passed).take(edges, axis=-1)
    hidden += np.repeat(cue[..., cues] - passed[..., cues], sizes, axis=-1)
    gates = np.repeat(gate[..., cues], sizes, axis=-1)
    scores = np.einsum("mup,mup->p", np.maximum(hidden, 0, out=hidden), gates)
    is_best = scores == np.repeat(np.maximum.reduceat(scores, firsts), sizes)
    return np.minimum.reduceat(np.where(is_best, edges, features.shape[-1] - 1), firsts)


def _ranges(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return the numbers of each range, end to end."""
    return np.arange(sizes.sum()) + np.repeat(starts - (sizes.cumsum() - sizes), sizes)
