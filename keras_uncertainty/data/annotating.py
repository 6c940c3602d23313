"""From the labels and cues that a file gives its sentences to examples with layers."""

from collections.abc import Sequence
from typing import NamedTuple

from keras_uncertainty.data.example import Annotation, Example
from keras_uncertainty.errors import KuzError
from keras_uncertainty.spans import NEGATION, SZEGED_KINDS, Cue


class MarkedSentence(NamedTuple):
    """A sentence as a file has it. `cues` are of all kinds, or `None` if the file omits them."""

    text: str
    label: int
    cues: tuple[Cue, ...] | None
    doc: str | None = None
    domain: str | None = None
    model_labelled: bool = False


def to_examples(
    sentences: Sequence[MarkedSentence],
    source: object,
    kinds: tuple[tuple[str, ...], tuple[str, ...]] | None = None,
) -> list[Example]:
    """Return a file's examples. A kind that it marks anywhere counts as looked for everywhere.

    Args:
        kinds: Those that the labels count, and the others; by default, as the sentences show.
    """
    marked = [cue for sentence in sentences for cue in sentence.cues or ()]
    if not kinds and not any(cue.kind or cue.scope for cue in marked):
        return list(map(_without_kinds, sentences))
    counted, others = kinds or _kinds(sentences)
    if counted and not all(cue.kind for cue in marked):
        raise KuzError(f"{source} gives some cues a kind and others none. Give every cue one.")

    def example(sentence: MarkedSentence) -> Example:
        cues = sentence.cues or ()
        own = tuple(cue for cue in cues if cue.kind not in others)
        known = (own or None) if sentence.label else ()
        layers = [Annotation(counted, sentence.label, known, sentence.model_labelled)]
        if others and sentence.cues is not None:
            rest = tuple(cue for cue in cues if cue.kind in others)
            layers.append(Annotation(others, int(bool(rest)), rest, sentence.model_labelled))
        return Example.annotated(sentence.text, *layers, doc=sentence.doc, domain=sentence.domain)

    return list(map(example, sentences))


def to_classified(sentence: MarkedSentence) -> Example:
    """Return an example of one of more than two classes, any of which may have cues."""
    return _with_one_layer(sentence, sentence.cues or None)


def _without_kinds(sentence: MarkedSentence) -> Example:
    return _with_one_layer(sentence, (sentence.cues or None) if sentence.label else ())


def _with_one_layer(sentence: MarkedSentence, cues: tuple[Cue, ...] | None) -> Example:
    layer = Annotation((), sentence.label, cues, sentence.model_labelled)
    example = Example.annotated(sentence.text, layer, doc=sentence.doc, domain=sentence.domain)
    if sentence.model_labelled:
        return example
    return Example(example.text, example.label, example.cues, example.doc, example.domain)


def _kinds(sentences: Sequence[MarkedSentence]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the kinds that the labels count, and the others.

    A kind counts if most of the sentences that have only that kind are labelled 1. Where there is
    no such sentence, it counts unless it is negation or occurs in a sentence that is labelled 0.
    """
    alone: dict[str, list[int]] = {}
    in_label_0: set[str] = set()
    for sentence in sentences:
        kinds = dict.fromkeys(cue.kind for cue in sentence.cues or () if cue.kind)
        for kind in kinds:
            labels_where_alone = alone.setdefault(kind, [])
            if len(kinds) == 1:
                labels_where_alone.append(sentence.label)
        if not sentence.label:
            in_label_0.update(kinds)

    def counts(kind: str) -> bool:
        if labels := alone[kind]:
            return 2 * sum(labels) > len(labels)
        return kind != NEGATION and kind not in in_label_0

    usual_order = [kind for kind in SZEGED_KINDS if kind in alone]
    ordered = [*usual_order, *sorted(alone.keys() - {*usual_order})]
    return tuple(filter(counts, ordered)), tuple(k for k in ordered if not counts(k))
