"""Which of a model's tensors are trained, by which loss, and towards what."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import keras
import numpy as np

from keras_uncertainty import Detector, layers
from keras_uncertainty.errors import KuzError
from keras_uncertainty.inference.keras_runner import cue_verdict
from keras_uncertainty.zoo.training.cue_loss import CueLoss, cue_targets
from keras_uncertainty.zoo.training.job import Job
from keras_uncertainty.zoo.training.targets import Lesson


class Signal(NamedTuple):
    """A tensor of the model, its loss, and a target for each sentence."""

    output: keras.KerasTensor
    loss: Any
    targets: Sequence[Any]


def signals(
    model: keras.Model, job: Job, lessons: Sequence[Lesson], lengths: Sequence[int]
) -> list[Signal]:
    """Return the label's signal, and then the attention's if the recipe supervises it."""
    if verdict := cue_verdict(model):
        domains = job.settings.get("domains", ())
        if absent := sorted({*domains} - {lesson.domain for lesson in lessons}):
            raise KuzError(f"No training sentence has the domain {absent[0]!r}. Check `domains`.")
        targets = [cue_targets(*pair, domains) for pair in zip(lessons, lengths, strict=True)]
        scores, *_mask = keras.tree.flatten(verdict.input)
        # The sum is a tensor without a mask, which Keras would apply to the loss.
        found = [Signal(scores + 0.0, CueLoss(), targets)]
    else:
        found = [Signal(model.outputs[0], "binary_crossentropy", [x.label for x in lessons])]
    if job.recipe.supervises:
        targets = _attention_targets(lessons, lengths, job.recipe.attention_teacher)
        found.append(Signal(attention_output(model), layers.AttentionLoss(), targets))
    return found


def attention_output(model: keras.Model) -> keras.KerasTensor:
    outputs = next((layer.output for layer in model.layers if layer.name == "attention"), None)
    if not isinstance(outputs, list | tuple):
        raise KuzError(f"{model.name} has no attention to supervise. Pick a model that has.")
    return outputs[1]


def _attention_targets(
    lessons: Sequence[Lesson], lengths: Sequence[int], teacher: str | None
) -> list[np.ndarray]:
    """Return a target for each token. All zeros, as for unknown spans, skips the sentence."""
    if teacher is None:
        pairs = zip(lessons, lengths, strict=True)
        targets = [np.zeros(n, np.float32) if x.marked is None else x.marked for x, n in pairs]
        if not any(map(np.any, targets)):
            raise KuzError("The data marks no cue spans to supervise with. Set attention_teacher.")
        return targets
    explanations = Detector.load(teacher).explain([lesson.text for lesson in lessons])
    if explanations[0].attention is None:
        raise KuzError(f"{teacher} has no attention to learn from. Pick a model that has.")
    return [np.asarray(explanation.attention, np.float32) for explanation in explanations]
