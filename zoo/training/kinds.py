"""Which kinds of cue a run's model tags, which of them count, and what dev says about those."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.data import Corpus, Example
from keras_uncertainty.spans import HEDGE, NOT_DOUBT, SZEGED_KINDS, WEASEL
from keras_uncertainty.zoo.training.targets import ModelKinds

log = logging.getLogger(__name__)


def kinds_to_train(
    given: Sequence[str], corpus: Corpus, teachers: Sequence[Detector]
) -> ModelKinds:
    """Return the kinds of a new tagger: those given, or else the data's and the teachers'."""
    taught = list(corpus.kinds)
    for manifest in (teacher.manifest for teacher in teachers):
        taught += [kind for kind in manifest.all_kinds if kind not in manifest.hidden_kinds]
    by_teachers = [kind for teacher in teachers for kind in teacher.kinds]
    if not corpus.counted_kinds and not _doubts(taught):
        taught.insert(0, HEDGE)
    known = {*taught, *(kind for teacher in teachers for kind in teacher.manifest.all_kinds)}
    if untaught := [kind for kind in given if kind not in known]:
        raise KuzError(f"Nothing in {corpus.name} teaches the kind {untaught[0]!r}. Check `kinds`.")
    kinds = tuple(dict.fromkeys(given or taught))
    choices = ([k for k in kinds if k in own] for own in (corpus.counted_kinds, by_teachers, kinds))
    counted = next(filter(None, choices))
    return ModelKinds(kinds, _doubts(counted) or tuple(counted))


def kinds_in_fine_tuning(start: Detector, corpus: Corpus) -> ModelKinds:
    """Return a trained model's kinds. Those that count change only if the data counts others."""
    kinds, labelled = start.manifest.all_kinds, corpus.counted_kinds
    lacking = [kind for kind in corpus.kinds if kind not in kinds]
    if 0 < len({*labelled} & {*lacking}) < len(labelled):
        raise KuzError(
            f"{corpus.name} has the kind {lacking[0]!r}, which fine-tuning cannot add. Use the "
            f"model's own ({', '.join(kinds)}), or train a new cue_tagger."
        )
    if lacking:
        log.warning(
            "The model has no kind %s. Cues behind a label teach the kinds that it counts, and "
            "others are left out.",
            " or ".join(lacking),
        )
    own = [kind for kind in labelled if kind in kinds]
    counted = _doubts(own) or tuple(own)
    return ModelKinds(kinds, start.kinds if {*counted} <= {*start.kinds} else counted)


def hidden_kinds(kinds: ModelKinds) -> tuple[str, ...]:
    """Return the kinds that would mark the same words as those that count, by another standard."""
    szeged = _doubts(SZEGED_KINDS)
    if {*szeged} & {*kinds.counted}:
        rivals: tuple[str, ...] = (HEDGE,)
    elif {HEDGE, WEASEL} & {*kinds.counted}:
        rivals = (*szeged, HEDGE, WEASEL)
    else:
        rivals = (HEDGE,) if {*szeged} & {*kinds.all} else ()
    return tuple(kind for kind in kinds.all if kind in rivals and kind not in kinds.counted)


def labelled_for(dev: Sequence[Example], counted: Sequence[str]) -> list[Example]:
    """Return the dev sentences that say whether they have a cue that counts, with that as label.

    Where the data does not mark all the kinds that count, its own labels have to do.
    """
    labelled = []
    for example in dev if counted else ():
        # Where a model added a layer to people's labels, that layer chooses nothing.
        first, *others = example.layers
        trusted = (first, *(layer for layer in others if not layer.model_labelled))
        if (label := replace(example, annotations=trusted).label_for(counted)) is not None:
            labelled.append(replace(example, label=label))
    return labelled if len({example.label for example in labelled}) == 2 else list(dev)


def _doubts(kinds: Sequence[str]) -> tuple[str, ...]:
    return tuple(kind for kind in kinds if kind not in NOT_DOUBT)
