"""From a tagger's probabilities for each token to its cues.

`export/graph_cues.py` is the twin of this in TensorFlow ops, and docs/serving.md states the rule.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from keras_uncertainty.inference.runner import Results
from keras_uncertainty.spans import HEDGE, WEASEL

#: The least probability of a cue of a kind that does not count, and of a token's starting a cue.
LIKELY = 0.5


class KindChoice(NamedTuple):
    """What becomes of each of a model's kinds. Each array has an entry for each kind.

    Attributes:
        names: The kinds; one `None` for a tagger that knows none.
        counted: Whether its cues make a sentence uncertain.
        shown: Whether they are reported even if they do not.
        rivals: `(kinds, kinds)`: whether a token can have only one of the two. The standards of
            `hedge` and `weasel` overlap the others, so these have no rival but themselves.
    """

    names: tuple[str | None, ...]
    counted: np.ndarray
    shown: np.ndarray
    rivals: np.ndarray

    @classmethod
    def of(
        cls, kinds: Sequence[str], counted: Sequence[str], hidden: Sequence[str]
    ) -> "KindChoice":
        names = tuple(kinds) or (None,)
        layers = np.array([name if name in (HEDGE, WEASEL) else "" for name in names])
        return cls(
            names,
            np.array([name in counted or name is None for name in names]),
            np.array([name not in hidden for name in names]),
            layers[:, None] == layers,
        )


class TokenCues(NamedTuple):
    """Cues, in order, with an entry for each in every array. Tokens are rows of the results."""

    sentence: np.ndarray
    first: np.ndarray
    last: np.ndarray
    kind: np.ndarray
    probability: np.ndarray


def cue_tags(results: Results) -> tuple[np.ndarray, np.ndarray]:
    """Return each token's probabilities of being in a cue and of starting it, `(tokens, kinds)`."""
    tokens = results.tokens
    if "kind_probability" in tokens:
        return tokens["kind_probability"], tokens["kind_start"]
    return tokens["cue_probability"][:, None], tokens["cue_start"][:, None]


def find_cues(results: Results, flagged: np.ndarray, kinds: KindChoice) -> TokenCues:
    """Return the cues of all the sentences. One that is `flagged` has at least one that counts.

    There, a token is in a cue that counts if it is at least half as likely to be as the likeliest
    token. For the other kinds it must be `LIKELY`. Of rival kinds a token takes one that counts,
    and then the likelier. Neighbours of one kind form one cue, unless the second probably starts
    its own, as in "may" and "suggest".
    """
    inside, starts = cue_tags(results)
    bounds, lengths = results.bounds, np.diff(results.bounds)
    counted = inside[:, kinds.counted].max(axis=1)
    likeliest = np.maximum.reduceat(np.append(counted, 0), bounds[:-1])
    least = np.repeat(np.where(flagged & (likeliest > 0), likeliest / 2, np.inf), lengths)
    others = inside[:, kinds.shown & ~kinds.counted].max(axis=1, initial=0)
    rows = np.flatnonzero((counted >= least) | (others >= LIKELY))

    values = inside[rows]
    passes = np.where(kinds.counted, values >= least[rows, None], kinds.shown & (values >= LIKELY))
    rank = (values + kinds.counted) * passes
    winner = (rank[:, None, :] * kinds.rivals).argmax(axis=-1)
    kind, at = np.nonzero((passes & (winner == np.arange(len(kinds.names)))).T)
    token = rows[at]

    sentence = np.searchsorted(bounds, token, side="right") - 1
    is_first = starts[token, kind] >= LIKELY
    is_first[:1] = True
    is_first[1:] |= (np.diff(token) != 1) | (np.diff(kind) != 0) | (np.diff(sentence) != 0)
    firsts, lasts = np.flatnonzero(is_first), np.flatnonzero(np.roll(is_first, -1))
    probability = np.maximum.reduceat(inside[token, kind], firsts)
    order = np.argsort(token[firsts], kind="stable")
    columns = sentence[firsts], token[firsts], token[lasts], kind[firsts], probability
    return TokenCues(*(column[order] for column in columns))
