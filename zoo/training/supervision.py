"""Which of a model's tensors are trained, by which loss, and towards what."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import keras
import numpy as np

from keras_uncertainty import Detector, layers
from keras_uncertainty.errors import KuzError
from keras_uncertainty.inference.declared import declared_tensors
from keras_uncertainty.zoo.training.distillation import aligned_tokens
from keras_uncertainty.zoo.training.domain_loss import DomainLoss, domain_columns
from keras_uncertainty.zoo.training.job import Job
from keras_uncertainty.zoo.training.kind_loss import KindLoss, kind_columns
from keras_uncertainty.zoo.training.scope_loss import ScopeLoss, scope_columns
from keras_uncertainty.zoo.training.targets import Targets


class Objective(NamedTuple):
    """A tensor of the model, its loss, and a target for each sentence."""

    output: keras.KerasTensor
    loss: Any
    targets: Sequence[Any] | np.ndarray
    weight: float = 1.0


def objectives(model: keras.Model, job: Job, targets: Sequence[Targets]) -> dict[str, Objective]:
    """Return the objective `label`, and `scopes` and `attention` where they are trained."""
    declared, found = declared_tensors(model), {}
    # Each sum is a tensor without a mask, which Keras would apply to the loss.
    if "cue_scores" in declared:
        columns = list(map(kind_columns, targets))
        found["label"] = Objective(declared["cue_scores"] + 0.0, KindLoss(), columns)
    elif "domain_scores" in declared:
        domains = job.settings.get("domains", ())
        if absent := sorted({*domains} - {sentence.domain for sentence in targets}):
            raise KuzError(f"No training sentence has the domain {absent[0]!r}. Check `domains`.")
        columns = [domain_columns(sentence, domains) for sentence in targets]
        found["label"] = Objective(declared["domain_scores"] + 0.0, DomainLoss(), columns)
    elif len(job.corpus.labels) > 2:
        table = np.array([sentence.classes for sentence in targets])
        found["label"] = Objective(model.outputs[0], "categorical_crossentropy", table)
    else:
        labels = [sentence.label for sentence in targets]
        found["label"] = Objective(model.outputs[0], "binary_crossentropy", labels)
    if "scope_features" in declared and any(sentence.scopes for sentence in targets):
        columns = list(map(scope_columns, targets))
        found["scopes"] = Objective(declared["scope_features"] + 0.0, ScopeLoss(), columns)
    if job.recipe.supervises:
        weights, weight = _attention_targets(targets, job), job.recipe.supervision or 1.0
        loss = layers.AttentionLoss()
        found["attention"] = Objective(attention_output(model), loss, weights, weight)
    return found


def attention_output(model: keras.Model) -> keras.KerasTensor:
    if (weights := declared_tensors(model).get("attention")) is None:
        raise KuzError(f"{model.name} has no attention to supervise. Pick a model that has.")
    return weights


def _attention_targets(targets: Sequence[Targets], job: Job) -> list[np.ndarray]:
    """Return a target for each token. All zeros, as for unknown spans, skips the sentence."""
    if (name := job.recipe.attention_teacher) is None:
        if not any(sentence.marked.any() for sentence in targets):
            raise KuzError("The data marks no cue spans to supervise with. Set attention_teacher.")
        return [sentence.marked for sentence in targets]
    teacher, texts = Detector.load(name), [sentence.text for sentence in targets]
    explanations = teacher.explain(texts)
    if explanations[0].attention is None:
        raise KuzError(f"{name} has no attention to learn from. Pick a model that has.")
    tokenizers = job.tokenizer, teacher.vocabulary.tokenizer
    return [
        np.array(found.attention, np.float32).take(aligned_tokens(text, *tokenizers), mode="clip")
        for text, found in zip(texts, explanations, strict=True)
    ]
