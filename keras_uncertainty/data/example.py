"""The labelled sentence."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Example:
    """A sentence and its label.

    Attributes:
        text: The sentence.
        label: 1 for the class to detect ("uncertain"), else 0.
        cues: The `[start, end)` code points of each cue. `None` means unknown, not "no cues".
        doc: The document that it came from, which the dev split keeps in one piece.
        domain: The kind of text, for a model that keeps an idea of a cue for each kind.
    """

    text: str
    label: int
    cues: tuple[tuple[int, int], ...] | None = None
    doc: str | None = None
    domain: str | None = None
