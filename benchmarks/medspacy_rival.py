"""medspaCy's ConText, with its own English rules, as a rival that flags whole sentences.

medspaCy is in none of our extras, as it holds spaCy and NumPy at older releases. Install it with
`pip install --no-deps medspacy`, and likewise the packages that it imports.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import medspacy.context  # noqa: F401  (It registers the component.)
import numpy as np
import spacy
from rival_models import Fitted

from keras_uncertainty.spans import NEGATION


@cache
def _pipeline() -> spacy.Language:
    """Return the least that ConText needs. It finds its modifiers' scopes without any target."""
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("medspacy_context")
    return nlp


def context_rules(kinds: Sequence[str] | None) -> Fitted:
    """Flag a sentence that has a modifier of a category that is nearest to these kinds."""
    categories = {"POSSIBLE_EXISTENCE"}
    if kinds == (NEGATION,):
        categories = {"NEGATED_EXISTENCE"}
    elif "condition" in (kinds or ()):
        categories.add("HYPOTHETICAL")

    def predict_proba(texts: list[str]) -> np.ndarray:
        modifiers = (doc._.context_graph.modifiers for doc in _pipeline().pipe(texts))
        return np.array([any(m.category in categories for m in own) for own in modifiers], float)

    rules = Path(_pipeline().get_pipe("medspacy_context").DEFAULT_RULES_FILEPATH)
    return Fitted(predict_proba, rules.stat().st_size)
