"""Several corpora's examples as one list, in which a sentence that they share occurs once."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from keras_uncertainty.data.example import Annotation, Example
from keras_uncertainty.spans import Cue, Span


def sentence_key(text: str) -> str:
    """Return what two copies of a sentence share, whatever their case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", text.lower()) or text


def join_examples(corpora: Iterable[Sequence[Example]]) -> list[Example]:
    """Return one example for each sentence, with the layers that any of the corpora gives it.

    Where corpora overlap, the earlier one gives the text, the label and the document's name.
    """
    joined: dict[str, Example] = {}
    for examples in corpora:
        names = _shared_documents(examples, joined)
        for example in examples:
            key = _without_spaces(example.text)
            if key in joined:
                joined[key] = _merged(joined[key], example)
            else:
                joined[key] = replace(example, doc=names.get(example.doc, example.doc))
    return list(joined.values())


def without_test_text(examples: Sequence[Example], test: Iterable[Example]) -> list[Example]:
    """Leave out the test sentences, and each document that is mostly made of them.

    Corpora split some sentences differently, so the rest of such a document is test text too.
    """
    keys = {sentence_key(example.text) for example in test}
    is_test = [sentence_key(example.text) in keys for example in examples]
    sizes = Counter(example.doc for example in examples)
    shared = Counter(e.doc for e, found in zip(examples, is_test, strict=True) if found)
    return [
        example
        for example, found in zip(examples, is_test, strict=True)
        if not found and (example.doc is None or 2 * shared[example.doc] <= sizes[example.doc])
    ]


def _without_spaces(text: str) -> str:
    return "".join(text.split())


def _shared_documents(
    examples: Sequence[Example], joined: dict[str, Example]
) -> dict[str | None, str | None]:
    """Return the earlier name of each document that has most of its sentences in `joined`."""
    sizes = Counter(example.doc for example in examples)
    earlier: defaultdict[str | None, Counter[str | None]] = defaultdict(Counter)
    for example in examples:
        if example.doc and (other := joined.get(_without_spaces(example.text))) and other.doc:
            earlier[example.doc][other.doc] += 1
    likeliest = {doc: names.most_common(1)[0] for doc, names in earlier.items()}
    return {doc: name for doc, (name, count) in likeliest.items() if 2 * count > sizes[doc]}


def _merged(first: Example, second: Example) -> Example:
    """Add the layers that `first` lacks. Cues that start at the same place share their scope."""
    added = [_moved(layer, second.text, first.text) for layer in second.layers]
    scopes = {
        cue.start: cue.scope
        for layer in (*added, *first.layers)
        for cue in layer.cues or ()
        if cue.scope
    }
    layers = list(first.layers)
    for layer in added:
        if not any(layer.kinds == own.kinds or {*layer.kinds} & {*own.kinds} for own in layers):
            layers.append(layer)

    def with_scope(cue: Cue) -> Cue:
        scope = cue.scope or scopes.get(cue.start)
        return replace(cue, scope=scope) if scope and cue.end <= scope.end else cue

    annotations = tuple(
        replace(layer, cues=layer.cues and tuple(map(with_scope, layer.cues))) for layer in layers
    )
    return replace(first, annotations=annotations, repeats=max(first.repeats, second.repeats))


def _moved(layer: Annotation, old: str, new: str) -> Annotation:
    """Return a layer with its offsets in `new`, which differs from `old` in white space alone."""
    if old == new or not layer.cues:
        return layer
    places = [index for index, character in enumerate(new) if not character.isspace()]

    def move(span: Span) -> Span:
        first, stop = (len(_without_spaces(old[:offset])) for offset in (span.start, span.end))
        start, end = places[first], places[stop - 1] + 1
        return Span(new[start:end], start, end)

    def move_cue(cue: Cue) -> Cue:
        span = move(cue)
        return Cue(span.text, span.start, span.end, cue.kind, scope=cue.scope and move(cue.scope))

    return replace(layer, cues=tuple(move_cue(cue) for cue in layer.cues if cue.text.strip()))
