"""Learning from other models, as well as from annotations."""

from collections.abc import Iterator, Sequence

import numpy as np

from keras_uncertainty.data import Corpus
from keras_uncertainty.text import Tokenizer
from keras_uncertainty.zoo.training.opinions import Opinion, Teacher
from keras_uncertainty.zoo.training.targets import ModelKinds, Tags, Targets


def distil(
    labelled: Sequence[Targets],
    unlabelled: Sequence[str],
    teachers: Sequence[Teacher],
    tokenizer: Tokenizer,
    kinds: ModelKinds,
) -> list[Targets]:
    """Return the targets of the labelled sentences, which are changed, and then of the others.

    A labelled sentence gets the mean of its labels and the teachers' prediction. An unlabelled
    one, and a layer that a labelled one lacks, get their prediction.
    """
    added = [Targets.unknown(text, len(tokenizer.split(text)), kinds) for text in unlabelled]
    everything = [*labelled, *added]
    by_teacher = [_predictions(everything, teacher, tokenizer, kinds) for teacher in teachers]
    for index, (own, *predictions) in enumerate(zip(everything, *by_teacher, strict=True)):
        _move_towards(own, _mean(predictions), share=0.5 if index < len(labelled) else 1.0)
    return everything


def with_classes(
    labelled: Sequence[Targets],
    unlabelled: Sequence[str],
    teachers: Sequence[Teacher],
    tokenizer: Tokenizer,
    corpus: Corpus,
) -> list[Targets]:
    """Do as `distil` does for more than two classes, with or without teachers."""
    added = [Targets.unknown(text, len(tokenizer.split(text)), ModelKinds()) for text in unlabelled]
    everything = [*labelled, *added]
    table = np.eye(len(corpus.labels), dtype=np.float32)[[int(own.label) for own in everything]]
    if teachers:
        texts = [own.text for own in everything]
        predicted = np.mean([teacher.class_probabilities(texts) for teacher in teachers], axis=0)
        shares = np.repeat([0.5, 1.0], [len(labelled), len(added)])[:, None]
        table += shares * (predicted - table)
    for own, row in zip(everything, table, strict=True):
        own.classes = row
    return everything


def keep_untaught_kinds(
    labelled: Sequence[Targets], start: Teacher, tokenizer: Tokenizer, kinds: ModelKinds
) -> None:
    """Give each sentence the tags that a model had before fine-tuning, where its labels have none.

    All kinds share one network, so those that nothing teaches would drift.
    """
    for own, before in zip(labelled, _predictions(labelled, start, tokenizer, kinds), strict=True):
        missing = before.known & ~own.known & ~own.label_kinds
        for tags, earlier in zip(own.by_kind, before.by_kind, strict=True):
            tags[:, missing] = earlier[:, missing]
        own.known |= missing


def aligned_tokens(text: str, wanted: Tokenizer, given: Tokenizer) -> np.ndarray:
    """Return, for each of one tokeniser's tokens, the first of another's that overlaps it."""
    ends = [end for _, end in given.offsets(text)]
    starts = [start for start, _ in wanted.offsets(text)]
    return np.searchsorted(ends, starts, side="right").clip(max=max(len(ends) - 1, 0))


def _predictions(
    sentences: Sequence[Targets], teacher: Teacher, tokenizer: Tokenizer, kinds: ModelKinds
) -> Iterator[Targets]:
    """Yield a teacher's opinions by the student's tokens and kinds."""
    detector = teacher.detector
    theirs = detector.manifest.all_kinds
    shared = kinds.mask(theirs)
    columns = [theirs.index(kind) for kind in kinds.all if kind in theirs]
    counted = [theirs.index(kind) for kind in detector.kinds] or [0]
    other_tokenizer = detector.vocabulary.tokenizer
    is_alike = other_tokenizer.get_config() == tokenizer.get_config()
    opinions = teacher.opinions([own.text for own in sentences])
    for own, opinion in zip(sentences, opinions, strict=True):
        found = Targets.unknown(own.text, len(own.marked), kinds)
        found.label = opinion.probability
        if len(opinion.tags) and not is_alike:
            opinion = _retokenised(opinion, own.text, other_tokenizer, tokenizer)
        if len(opinion.tags) == len(own.marked) > 0:
            found.known = shared
            for side, tags in enumerate(found.by_kind):
                tags[:, shared] = opinion.tags[:, side, columns]
            if shared.any() and shared[own.label_kinds].all():
                found.label = _any_cue(found.by_kind.inside[:, own.label_kinds])
            else:
                likeliest = np.take(counted, opinion.tags[:, 0, counted].argmax(axis=1))
                found.untyped = Tags(*opinion.tags[np.arange(len(likeliest)), :, likeliest].T)
            for token in np.flatnonzero(opinion.scopes[:, 0] >= 0).tolist():
                found.scopes[token] = tuple(opinion.scopes[token].tolist())
        yield found


def _retokenised(opinion: Opinion, text: str, old: Tokenizer, new: Tokenizer) -> Opinion:
    sources, places = aligned_tokens(text, new, old), aligned_tokens(text, old, new)
    if len(places) != len(opinion.tags):  # The teacher read only the start of the sentence.
        return opinion._replace(tags=opinion.tags[:0])
    scopes = np.full((len(sources), 2), -1, np.int16)
    cues = np.flatnonzero(opinion.scopes[:, 0] >= 0)
    scopes[places[cues]] = places[opinion.scopes[cues]]
    tags = opinion.tags[sources]
    tags[1:, 1][sources[1:] == sources[:-1]] = 0  # Only the first part of a token can start a cue.
    return Opinion(opinion.probability, tags, scopes)


def _any_cue(inside: np.ndarray) -> float:
    """Return the probability of a sentence with these tags, as `KindVerdict` has it."""
    probabilities = inside.astype(float).clip(max=1 - 1e-4)
    odds = (probabilities / (1 - probabilities)).sum()
    return odds / (1 + odds)


def _mean(predictions: Sequence[Targets]) -> Targets:
    """Return the first, changed to the mean of those that know each thing."""
    first, *others = predictions
    if not others:
        return first
    knowing = np.maximum(sum(p.known.astype(np.float16) for p in predictions), 1)
    untyped = [p.untyped for p in predictions if p.untyped]
    first.label = float(np.mean([p.label for p in predictions]))
    first.by_kind = Tags(*np.sum([p.by_kind for p in predictions], axis=0) / knowing)
    first.known = np.any([p.known for p in predictions], axis=0)
    first.untyped = Tags(*np.mean(untyped, axis=0)) if untyped else None
    for other in others:
        first.scopes = other.scopes | first.scopes
    return first


def _move_towards(own: Targets, predicted: Targets, share: float) -> None:
    """Give the prediction this share in what `own` knows, and all of the rest."""
    own.label += share * (predicted.label - own.label)
    taken = predicted.known
    if share < 1 and (own.untyped or not own.known[own.label_kinds].any()) and taken.any():
        # The tags behind the label stay the student's guess, which has to agree with that label.
        taken = taken & ~own.label_kinds
    inside, starts = own.by_kind
    shares = np.where(own.known, share, 1) * taken
    starts[...] = np.where((inside == 0) & taken, predicted.by_kind.starts, starts)
    inside += (shares * (predicted.by_kind.inside - inside)).astype(inside.dtype)
    own.known = own.known | taken
    if predicted.untyped and own.untyped:
        mean = own.untyped.inside + share * (predicted.untyped.inside - own.untyped.inside)
        starts = np.where(own.untyped.inside > 0, own.untyped.starts, predicted.untyped.starts)
        own.untyped = Tags(mean, starts)
    elif predicted.untyped and not own.known[own.label_kinds].any():
        own.untyped = predicted.untyped
    own.scopes = predicted.scopes | own.scopes
