"""What a Keras model gives besides its probability."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from keras_uncertainty.errors import KuzError
from keras_uncertainty.layers import CueVerdict, KindVerdict, NamedOutputs, ScopePointer
from keras_uncertainty.layers.core import AttentionCore
from keras_uncertainty.outputs import Output

#: Declared tensors from which losses and other outputs are made, and which are not given out.
_INNER = ("cue_scores", "domain_scores", "scope_features", "token_mask")


def declared_tensors(model: keras.Model) -> dict[str, keras.KerasTensor]:
    """Return the tensors that a functional model names in a final `NamedOutputs` layer.

    A model without that layer has `attention` if a layer of that name returns its weights, and the
    tensors around its `CueVerdict` if it has one. Every model of format 1 is of that sort.
    """
    if not isinstance(model, keras.Function):
        return {}
    if isinstance(last := model.operations[-1], NamedOutputs):
        return dict(zip(last.names, keras.tree.flatten(last.input), strict=True))
    named: dict[str, Any] = {}
    for layer in model.layers:
        if isinstance(layer, AttentionCore) and layer.name == "attention":
            _weighted, *more = keras.tree.flatten(layer.output)
            named |= {"attention": more[0]} if len(more) in (1, 3) else {}
            if len(more) > 1:  # It was called with `return_matches`.
                named["cue_similarity"], named["matched_cue"] = more[-2:]
        elif isinstance(layer, CueVerdict):
            named["domain_scores"], *_mask = keras.tree.flatten(layer.input)
            _, named["cue_probability"], named["cue_start"] = layer.output
    return named


def declared_kinds(model: keras.Model) -> tuple[str, ...]:
    """Return the kinds of cue that a model tags."""
    last = model.operations[-1] if isinstance(model, keras.Function) else None
    return last.kinds if isinstance(last, NamedOutputs) else ()


def named_outputs(model: keras.Model) -> keras.Model:
    """Return a model that shares the weights of `model`, and whose outputs are a dict.

    It holds `probability`, `(batch,)`, and what the model declares. With more than two classes it
    holds their `probabilities` too, of which `probability` is the largest. Several heads of
    `attention` are averaged. Scope features become `scope_first` and `scope_last`, `(batch, time)`:
    the tokens at which the scope of a cue at each token starts and ends.
    """
    if isinstance(model, keras.Function):
        ids, probability = model.input, model.output
    else:
        ids = keras.Input((None,), dtype="int32")
        probability = model(ids)
    shapes = [
        [tensor.shape[1:] for tensor in keras.tree.flatten(end)] for end in (ids, probability)
    ]
    match shapes:
        case [[(None,)], [(int(width),)]] if width != 2:
            [ids], [probability] = keras.tree.flatten(ids), keras.tree.flatten(probability)
        case _:
            raise KuzError(
                f"{model.name} maps the shapes {shapes[0]} to {shapes[1]}, batch aside. Give a "
                "model from word ids of any length, (None,), to one probability, (1,), or to one "
                "for each of more than two classes."
            )
    declared = declared_tensors(model)
    outputs = _sentence_outputs(declared.pop("probability", probability))
    for name, tensor in declared.items():
        if name not in _INNER:
            has_heads = name == "attention" and tensor.ndim == 3
            layer = keras.layers.GlobalAveragePooling1D if has_heads else keras.layers.Identity
            outputs[name] = layer(dtype="float32", name=f"named_{name}")(tensor)
    if "scope_features" in declared:
        pointer = ScopePointer(dtype="float32", name="named_scopes")
        edges = pointer(declared["scope_features"], mask=declared.get("token_mask"))
        for name, logits in zip(("scope_first", "scope_last"), edges, strict=True):
            outputs[name] = keras.layers.Lambda(_best, name=f"named_{name}")(logits)
    return keras.Model(ids, outputs, name=model.name)


def _sentence_outputs(probability: keras.KerasTensor) -> dict[str, keras.KerasTensor]:
    # Keras's automatic names could clash with those of a model that another process saved.
    if probability.shape[1] == 1:
        flatten = keras.layers.Reshape((), dtype="float32", name="named_probability")
        return {"probability": flatten(probability)}
    every = keras.layers.Identity(dtype="float32", name="named_probabilities")(probability)
    largest = keras.layers.Lambda(_largest, dtype="float32", name="named_probability")
    return {"probability": largest(every), "probabilities": every}


def _largest(probabilities: Any) -> Any:
    return ops.max(probabilities, axis=-1)


def _best(logits: Any) -> Any:
    _, best = ops.top_k(logits, 1)  # Keras's `argmax` uses an op that TFLite lacks.
    return ops.cast(ops.squeeze(best, -1), "int32")


def describe_model(model: keras.Model, labels: Sequence[str]) -> dict[str, Any]:
    """Return the fields of a manifest that follow from a Keras model and its classes' names."""
    kinds, outputs, tensors = declared_kinds(model), {}, named_outputs(model).output
    classes = tensors["probabilities"].shape[1] if "probabilities" in tensors else 2
    if classes != len(labels):
        raise KuzError(
            f"{model.name} has {classes} classes, but the labels are {', '.join(labels)}. "
            "Give one label for each class."
        )
    for name, tensor in tensors.items():
        level = "token" if tensor.shape[1:2] == (None,) else "sentence"
        outputs[name] = Output(level, kinds if name.startswith("kind_") else ())
    if classes > 2:
        outputs["probabilities"] = Output("sentence", tuple(labels))
    if "matched_cue" in outputs:
        phrases = (layer.cue_phrases for layer in model.layers if hasattr(layer, "cue_phrases"))
        outputs["matched_cue"] = Output("token", tuple(next(phrases, ())))
    fields: dict[str, Any] = {"outputs": outputs, "finds_cues": "cue_probability" in outputs}
    if verdict := _kind_verdict(model):
        counted, calibration = verdict.get_weights()
        fields["kinds"] = tuple(kind for kind, n in zip(kinds, counted, strict=True) if n)
        fields["calibration"] = tuple(calibration.tolist())
    return fields


def set_verdict(model: keras.Model, kinds: Sequence[str], calibration: Sequence[float]) -> None:
    """Make the probability of a model that tags kinds count these, with this calibration."""
    if verdict := _kind_verdict(model):
        counted = [kind in kinds for kind in declared_kinds(model)]
        verdict.set_weights([np.array(values, np.float32) for values in (counted, calibration)])


def _kind_verdict(model: keras.Model) -> KindVerdict | None:
    layers = model.layers if declared_kinds(model) else []
    return next((layer for layer in layers if isinstance(layer, KindVerdict)), None)
