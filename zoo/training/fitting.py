"""Fitting one Keras model, an epoch at a time, so that it can stop and resume between epochs."""

import logging
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import keras
import numpy as np

from keras_uncertainty.data import Example
from keras_uncertainty.errors import KuzError
from keras_uncertainty.inference.declared import declared_tensors, set_verdict
from keras_uncertainty.layers._base import Tensor
from keras_uncertainty.manifest import NO_CALIBRATION
from keras_uncertainty.progress import progress_bar
from keras_uncertainty.text import Vocabulary
from keras_uncertainty.zoo.models.lexicons import name_cues
from keras_uncertainty.zoo.training.batches import Epoch, predict_batches
from keras_uncertainty.zoo.training.candidates import allow_every_word, choose_candidates
from keras_uncertainty.zoo.training.checkpoint import (
    FitState,
    changing_variables,
    restore,
    snapshot,
)
from keras_uncertainty.zoo.training.job import Job
from keras_uncertainty.zoo.training.judging import judge
from keras_uncertainty.zoo.training.model_checks import check_model
from keras_uncertainty.zoo.training.recipes import Recipe
from keras_uncertainty.zoo.training.supervision import Objective, objectives
from keras_uncertainty.zoo.training.targets import Targets

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fit:
    """A fitted model, at its best epoch if there was a dev split."""

    model: keras.Model
    vocabulary: Vocabulary
    epochs: int
    dev_probabilities: np.ndarray

    def probabilities(self, examples: Sequence[Example]) -> np.ndarray:
        sentences = [self.vocabulary.ids(example.text) for example in examples]
        return predict_batches(_scorer(self.model), sentences)


def fit(
    job: Job,
    vocabulary: Vocabulary,
    examples: Sequence[Example],
    *,
    dev: Sequence[Example] = (),
    epochs: int | None = None,
    checkpoint: Path | None = None,
) -> Fit:
    """Build the job's model and fit it to `examples`.

    Args:
        dev: Scored after each epoch, to find the best.
        epochs: Stop here, at the point that the recipe's learning rate has reached by then.
        checkpoint: A file that keeps the state after each epoch, and that is resumed from.
    """
    recipe = job.recipe
    model = _build(job, vocabulary, job.lexicon(examples, vocabulary))
    if job.model.is_users:
        check_model(model, vocabulary, [example.text for example in examples])
    candidates = allow_every_word(model)
    targets = job.targets(examples)
    sentences = [vocabulary.ids(sentence.text) for sentence in targets]
    dev_sentences = [vocabulary.ids(example.text) for example in dev]
    tasks = _tasks(model, job, targets)
    scorer = _scorer(model)
    variables = changing_variables(model)
    resumed = variables + [v for task in tasks for v in task.trainer.optimizer.variables]

    state = FitState.load(checkpoint) if checkpoint else FitState()
    if state.history:
        restore(resumed, state.arrays["latest"])
        log.info("Resuming after epoch %d.", len(state.history))

    last = recipe.attention_pretraining + (epochs or recipe.epochs)
    for epoch in range(len(state.history), last):
        pretraining = epoch < recipe.attention_pretraining
        title, record = f"Epoch {epoch + 1}/{last}", {"loss": 0.0}
        for task in tasks:
            batches = Epoch(
                sentences,
                [objective.targets for objective in task.objectives.values()],
                batch_size=recipe.batch_size,
                seed=(job.seed, epoch),
                rows=task.rows,
                switches=_loss_switches(task.objectives, recipe, pretraining),
                word_dropout=recipe.word_dropout,
                ids_if_unknown=vocabulary.ids_if_unknown,
                few_shapes=task.trainer.jit_compile,
            )
            record["loss"] += run_epoch(task.trainer, batches, title)
        note = f"{title}: loss {record['loss']:.4f}"
        if dev and not pretraining:
            probabilities = predict_batches(scorer, dev_sentences)
            record["dev"] = judge(dev, probabilities, job.corpus.metric).score
            note += f", dev {job.corpus.metric} {record['dev']:.2%}"
        state.history.append(record)
        if _best_epoch(state, recipe) == epoch + 1:
            state.arrays |= {"best": snapshot(variables), "dev": [probabilities]}
        if checkpoint:
            state.arrays["latest"] = snapshot(resumed)
            state.save(checkpoint)
        log.info("%s", note)

    probabilities = np.empty(0)
    if dev:
        restore(variables, state.arrays["best"])
        last, [probabilities] = _best_epoch(state, recipe), state.arrays["dev"]
    if candidates is not None:
        choose_candidates(model, sentences, keep=candidates if job.model.start else None)
        probabilities = predict_batches(scorer, dev_sentences)
    return Fit(model, vocabulary, last - recipe.attention_pretraining, probabilities)


def _scorer(model: keras.Model) -> keras.Model:
    """Return the model without its scopes, which its own call works out too."""
    probability = declared_tensors(model).get("probability", model.outputs[0])
    return keras.Model(model.inputs[0], probability)


def run_epoch(model: keras.Model, batches: Epoch, title: str) -> float:
    """Call `model.fit` once under a progress bar, and return the mean loss."""
    with progress_bar() as bar:
        task = bar.add_task(title, total=len(batches))
        advance = keras.callbacks.LambdaCallback(
            on_train_batch_end=lambda *_, **__: bar.advance(task)
        )
        history = model.fit(batches, shuffle=False, verbose=0, callbacks=[advance])
    (loss,) = history.history["loss"]
    if not math.isfinite(loss):
        raise KuzError(f"The loss became {loss}. Lower the learning_rate, or set clip_norm.")
    return loss


def _best_epoch(state: FitState, recipe: Recipe) -> int:
    """Return the last epoch (from 1) whose dev score is within the margin of the best, else 0."""
    scores = {epoch: r["dev"] for epoch, r in enumerate(state.history, 1) if "dev" in r}
    good = (e for e, dev in scores.items() if dev >= max(scores.values()) - recipe.epoch_margin)
    return max(good, default=0)


def _build(job: Job, vocabulary: Vocabulary, cues: list[str]) -> keras.Model:
    cue_vectors = vocabulary.embed(cues) if cues else None
    if cue_vectors is not None and job.recipe.random_cues:
        noise = np.random.default_rng([job.seed, 1]).standard_normal(cue_vectors.shape)
        scale = np.linalg.norm(cue_vectors, axis=1) / np.linalg.norm(noise, axis=1)
        cue_vectors = noise * scale[:, None]
    keras.utils.set_random_seed(job.seed)
    model = job.model.factory(vocabulary, cue_vectors, **job.settings)
    model.name = job.model.name
    if cues and not (job.recipe.random_cues or job.model.is_users):
        name_cues(model, cues)
    set_verdict(model, job.kinds.counted, NO_CALIBRATION)
    return model


class _Task(NamedTuple):
    """Objectives that are trained together, the model for that, and an epoch's sentences."""

    objectives: dict[str, Objective]
    trainer: keras.Model
    rows: list[int]


def _tasks(model: keras.Model, job: Job, targets: Sequence[Targets]) -> list[_Task]:
    """Return one task, or two where the scopes have a network and passes of their own."""

    def task(own: dict[str, Objective], rows: list[int]) -> _Task:
        batches = math.ceil(len(rows) / job.recipe.batch_size)
        return _Task(own, _compile(model, list(own.values()), job.recipe, batches), rows)

    found = objectives(model, job, targets)
    rows = [row for row, sentence in enumerate(targets) for _ in range(sentence.repeats)]
    if "scopes" not in found or not job.recipe.scope_passes:
        return [task(found, rows)]
    scopes = {"scopes": found.pop("scopes")}
    with_scopes = [row for row in rows if targets[row].scopes] * job.recipe.scope_passes
    return [task(found, rows), task(scopes, with_scopes)]


def _compile(model: keras.Model, own: list[Objective], recipe: Recipe, batches: int) -> keras.Model:
    """Return a compiled model around the weights of `model`, which stays without an optimiser."""
    outputs, losses, _, weights = zip(*own, strict=True)
    trainer = keras.Model(model.inputs[0], outputs)
    if recipe.l2:
        for variable in model.trainable_variables:
            if variable.ndim > 1:
                variable.regularizer = keras.regularizers.L2(recipe.l2)
    rate = _Rate(recipe, batches * (recipe.attention_pretraining + recipe.epochs))
    optimizer = type(keras.optimizers.get(recipe.optimizer))(
        rate, clipnorm=recipe.clip_norm or None, weight_decay=recipe.weight_decay or None
    )
    optimizer.exclude_from_weight_decay(var_names=["embeddings"])
    optimizer.build(trainer.trainable_variables)
    trainer.compile(optimizer, losses, loss_weights=weights, auto_scale_loss=False)
    return trainer


class _Rate(keras.optimizers.schedules.LearningRateSchedule):
    """The learning rate at each step: a straight rise, and then any straight fall to 0."""

    def __init__(self, recipe: Recipe, steps: int) -> None:
        self._recipe, self._steps = recipe, steps

    def __call__(self, step: Tensor) -> Tensor:
        recipe, step = self._recipe, keras.ops.cast(step, "float32")
        rise = (step + 1) / (recipe.warmup + 1)
        fall = 1 - step / self._steps if recipe.decay else 1.0
        return recipe.learning_rate * keras.ops.minimum(rise, fall)


def _loss_switches(names: Collection[str], recipe: Recipe, pretraining: bool) -> list[bool]:
    """Return whether each objective's loss is on, where the attention has one."""
    if "attention" not in names:
        return []
    attention_is_on = pretraining or recipe.supervision > 0
    return [attention_is_on if name == "attention" else not pretraining for name in names]


def device_name() -> str:
    """Return the back end, and the kind of device that it trains on."""
    backend = keras.backend.backend()
    if backend == "torch":
        kind = keras.ops.zeros(()).device.type
    else:
        kind = keras.distribution.list_devices()[0].partition(":")[0]
    return f"{kind.upper()} ({backend})"
