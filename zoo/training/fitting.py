"""Fitting one Keras model, an epoch at a time, so that it can stop and resume between epochs."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import keras
import numpy as np

from keras_uncertainty.data import Example
from keras_uncertainty.errors import KuzError
from keras_uncertainty.evaluation import choose_threshold
from keras_uncertainty.layers._base import Tensor
from keras_uncertainty.progress import progress_bar
from keras_uncertainty.text import Vocabulary
from keras_uncertainty.zoo.training.batches import Epoch, predict_batches
from keras_uncertainty.zoo.training.checkpoint import (
    FitState,
    changing_variables,
    restore,
    snapshot,
)
from keras_uncertainty.zoo.training.job import Job
from keras_uncertainty.zoo.training.recipes import Recipe
from keras_uncertainty.zoo.training.supervision import Signal, signals

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fit:
    """A fitted model, at its best epoch if there was a dev split."""

    model: keras.Model
    vocabulary: Vocabulary
    epochs: int
    dev_probabilities: np.ndarray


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
    model = _build(job, vocabulary, job.lexicon(examples))
    lessons = job.lessons(examples)
    sentences = [vocabulary.ids(lesson.text) for lesson in lessons]
    dev_sentences = [vocabulary.ids(example.text) for example in dev]
    taught = signals(model, job, lessons, list(map(len, sentences)))
    trainer = _compile(model, taught, recipe, batches=math.ceil(len(lessons) / recipe.batch_size))
    variables = changing_variables(model)

    state = FitState()
    if checkpoint and checkpoint.exists():
        state = FitState.load(checkpoint)
        restore(variables + trainer.optimizer.variables, state.arrays["latest"])
        log.info("Resuming after epoch %d.", len(state.history))

    last = recipe.attention_pretraining + (epochs or recipe.epochs)
    for epoch in range(len(state.history), last):
        pretraining = epoch < recipe.attention_pretraining
        batches = Epoch(
            sentences,
            [signal.targets for signal in taught],
            batch_size=recipe.batch_size,
            seed=(job.seed, epoch),
            switches=_loss_switches(recipe, pretraining),
            word_dropout=recipe.word_dropout,
            few_shapes=trainer.jit_compile,
        )
        title = f"Epoch {epoch + 1}/{last}"
        record = {"loss": run_epoch(trainer, batches, title)}
        note = f"{title}: loss {record['loss']:.4f}"
        if dev and not pretraining:
            probabilities = predict_batches(model, dev_sentences)
            labels = [example.label for example in dev]
            _, record["dev"] = choose_threshold(labels, probabilities, job.corpus.metric)
            note += f", dev {job.corpus.metric} {record['dev']:.2%}"
        state.history.append(record)
        if _best_epoch(state, recipe) == epoch + 1:
            state.arrays |= {"best": snapshot(variables), "dev": [probabilities]}
        if checkpoint:
            state.arrays["latest"] = snapshot(variables + trainer.optimizer.variables)
            state.save(checkpoint)
        log.info("%s", note)

    if not dev:
        return Fit(model, vocabulary, last - recipe.attention_pretraining, np.empty(0))
    restore(variables, state.arrays["best"])
    return Fit(
        model,
        vocabulary,
        _best_epoch(state, recipe) - recipe.attention_pretraining,
        state.arrays["dev"][0],
    )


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
    return model


def _compile(model: keras.Model, taught: list[Signal], recipe: Recipe, batches: int) -> keras.Model:
    """Return a compiled model around the weights of `model`, which stays without an optimiser."""
    outputs, losses, _ = zip(*taught, strict=True)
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
    weights = (1.0, recipe.supervision or 1.0) if recipe.supervises else None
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


def _loss_switches(recipe: Recipe, pretraining: bool) -> tuple[bool, ...]:
    """Return whether the label's loss and the attention's are on, where there are two."""
    if not recipe.supervises:
        return ()
    return not pretraining, pretraining or recipe.supervision > 0


def device_name() -> str:
    """Return the back end, and the kind of device that it trains on."""
    backend = keras.backend.backend()
    if backend == "torch":
        kind = keras.ops.zeros(()).device.type
    else:
        kind = keras.distribution.list_devices()[0].partition(":")[0]
    return f"{kind.upper()} ({backend})"
