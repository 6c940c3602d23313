"""The labelled sentence."""

from collections.abc import Collection
from dataclasses import dataclass, field

from keras_uncertainty.spans import Cue


@dataclass(frozen=True, slots=True)
class Annotation:
    """One layer of labels on a sentence. It says nothing about kinds other than its own.

    Attributes:
        kinds: The kinds of cue that were looked for; empty where the data names none.
        label: 1 if the sentence has such a cue, else 0.
        cues: Those cues. `None` means unknown, not "no cues".
        model_labelled: Whether a model made it. Such labels are trained on, but stay out of dev.
    """

    kinds: tuple[str, ...]
    label: int
    cues: tuple[Cue, ...] | None
    model_labelled: bool = False


@dataclass(frozen=True, slots=True)
class Example:
    """A sentence and its label.

    Attributes:
        text: The sentence.
        label: 1 for the class to detect ("uncertain"), else 0. With more than two classes, the
            number of its class.
        cues: The `[start, end)` code points of each cue. `None` means unknown, not "no cues".
        doc: The document that it came from, which the dev split keeps in one piece.
        domain: The genre of text, for a tagger that has separate cue scores for each.
        annotations: Where the data has kinds or scopes, its layers. `label` and `cues` repeat
            the first layer, without its kinds and scopes.
        repeats: How often an epoch shows it. Scores count it once.
    """

    text: str
    label: int
    cues: tuple[tuple[int, int], ...] | None = None
    doc: str | None = None
    domain: str | None = None
    annotations: tuple[Annotation, ...] = field(default=(), compare=False)
    repeats: int = 1

    @classmethod
    def annotated(
        cls, text: str, *annotations: Annotation, doc: str | None = None, domain: str | None = None
    ) -> "Example":
        """Return the example whose label and cues are those of the first annotation."""
        first = annotations[0]
        cues = None if first.cues is None else tuple((cue.start, cue.end) for cue in first.cues)
        return cls(text, first.label, cues, doc, domain, annotations)

    @property
    def layers(self) -> tuple[Annotation, ...]:
        """The annotations, or else `label` and `cues` as one layer without kinds."""
        if self.annotations:
            return self.annotations
        cues = tuple(Cue(self.text[start:end], start, end) for start, end in self.cues or ())
        return (Annotation((), self.label, (cues or None) if self.label else ()),)

    @property
    def by_people(self) -> bool:
        """Whether people made its `label`, as far as the data says."""
        return not (self.annotations and self.annotations[0].model_labelled)

    def label_for(self, kinds: Collection[str]) -> int | None:
        """Return whether it has a cue of one of these kinds, or `None` if its layers do not say."""
        unsettled = set(kinds)
        for layer in self.layers:
            if layer.cues is None:
                if {*layer.kinds} <= {*kinds}:
                    return layer.label
            elif not layer.kinds:
                return layer.label
            elif any(cue.kind in kinds for cue in layer.cues):
                return 1
            else:
                unsettled -= {*layer.kinds}
        return None if unsettled else 0
