"""Which of the types in a user's annotations are cues, and which kind each becomes."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from keras_uncertainty.data.records import fold
from keras_uncertainty.errors import KuzError, first_few
from keras_uncertainty.spans import NEGATION, Cue

log = logging.getLogger(__name__)

_MOST_NAMED = 40


class CueTypes:
    """Picks the cues out of annotated spans, and counts the types that it has seen.

    Args:
        names: Types, in any letter case. `Type=kind` gives a type's cues another name.

    Attributes:
        counted: The kinds that make a sentence's label 1: all but negation, unless it is alone.
        others: The remaining kinds.
    """

    def __init__(self, names: str | Iterable[str] | None = None) -> None:
        self._kinds: dict[str, str] = {}
        self._found: Counter[str] = Counter()
        for name in names.split(",") if isinstance(names, str) else names or ():
            type_name, equals, kind = map(fold, name.partition("="))
            if equals and not (type_name and kind):
                raise KuzError(f"{name!r} is no cue type. Write TYPE, or TYPE=KIND to rename it.")
            if type_name:
                self._kinds[type_name] = kind or type_name
        kinds = tuple(dict.fromkeys(self._kinds.values()))
        self.counted = tuple(kind for kind in kinds if kind != NEGATION) or kinds
        self.others = tuple(kind for kind in kinds if kind not in self.counted)

    @property
    def are_given(self) -> bool:
        return bool(self._kinds)

    def choose(self, spans: Iterable[Cue]) -> tuple[Cue, ...]:
        """Return the spans that are cues, in order. A span's `kind` is its type, as written."""
        cues = {}
        for span in spans:
            if span.kind:
                self._found[span.kind] += 1
            kind = self._kinds.get(fold(span.kind or ""))
            if kind or not (span.kind or self.are_given):
                cues[span.start, span.end, kind or ""] = replace(span, kind=kind)
        return tuple(cues[place] for place in sorted(cues))

    def label(self, cues: Iterable[Cue]) -> int:
        """Return the label of a sentence that has these cues."""
        return int(any(cue.kind not in self.others for cue in cues))

    def check(self, source: str, split: str) -> None:
        """Refuse data that has types when none are chosen, or that lacks the chosen ones.

        A test set may well lack a rare type, so there it is enough that one of them occurs.
        """
        counts = (f"{name} ({count:,})" for name, count in self._found.most_common())
        found = first_few(counts, _MOST_NAMED)
        if found and not self.are_given:
            raise KuzError(
                f"{source} has annotations of the types {found}. Say which of them are cues, with "
                "--cue-types A,B."
            )
        if self.are_given and not found:
            raise KuzError(
                f"{source} has no annotations with a type. Leave out --cue-types; to choose among "
                "a model's kinds, use --kinds."
            )
        seen = set(map(fold, self._found))
        if missing := [name for name in self._kinds if name not in seen]:
            lack = f"{source} has no annotation of the type {missing[0]!r}"
            if split == "train" or len(missing) == len(self._kinds):
                raise KuzError(f"{lack}. Choose --cue-types from: {found}.")
            log.warning("%s. Its types are %s.", lack, found)
