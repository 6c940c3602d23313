"""Between a Keras `cue_tagger` and its NumPy arrays."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np

from keras_uncertainty.errors import KuzError
from keras_uncertainty.inference.declared import declared_tensors
from keras_uncertainty.inference.tagger_arrays import NetworkArrays, TaggerArrays
from keras_uncertainty.layers import CueTagger, CueVerdict, DilatedTagger
from keras_uncertainty.layers._tagging import CANDIDATES, tagging_model


def to_arrays(model: keras.Model, ids: int) -> TaggerArrays:
    """Take the weights of a model whose taggers' inputs depend on each word alone."""
    declared = declared_tensors(model)

    def network(scores: keras.KerasTensor | None) -> NetworkArrays:
        taggers = (layer for layer in model.layers if type(layer) in (DilatedTagger, CueTagger))
        tagger = next((layer for layer in taggers if layer.output is scores), None)
        if tagger is None or (words := word_table(model, tagger, ids)) is None:
            raise KuzError(
                f"The NumPy format holds a cue_tagger, which {model.name} is not. "
                "Export it as savedmodel or tflite."
            )
        weights = {w.name: keras.ops.convert_to_numpy(w) for w in tagger.weights}
        return NetworkArrays.of(words, tagger.dilations, weights)

    def weight_of(layers: list[keras.Layer]) -> np.ndarray | None:
        return layers[0].get_weights()[0] if layers else None

    candidates = weight_of([layer for layer in model.layers if layer.name == CANDIDATES])
    return TaggerArrays(
        network(declared.get("cue_scores", declared.get("domain_scores"))),
        network(declared["scope_features"]) if "scope_features" in declared else None,
        None if candidates is None else candidates > 0,
        weight_of([layer for layer in model.layers if isinstance(layer, CueVerdict)]),
    )


def to_keras(arrays: TaggerArrays, name: str, kinds: Sequence[str], dropout: float) -> keras.Model:
    """Return the same function as a Keras model, with its tables frozen."""
    ids = keras.Input((None,), dtype="int32", name="ids")

    def run(network: NetworkArrays, prefix: str, by_domain: bool = False) -> keras.KerasTensor:
        members, _, outputs = network.head[0].shape
        options: dict[str, Any] = {"members": members, "dropout": dropout}
        options["name"] = f"{prefix}tagger"
        if by_domain:
            tagger: DilatedTagger = CueTagger(network.dilations, domains=outputs // 3, **options)
        else:
            tagger = DilatedTagger(outputs, network.dilations, **options)
        words = keras.layers.Embedding(
            *network.words.shape,
            "zeros",
            weights=network.words,
            mask_zero=True,
            trainable=False,
            name=f"{prefix}words",
        )
        scores = tagger(words(ids))
        tagger.set_weights(list(network.weights.values()))
        return scores

    if kinds:
        named = {"cue_scores": run(arrays.cues, "")}
        if arrays.scopes:
            named["scope_features"] = run(arrays.scopes, "scope_")
        model = tagging_model(ids, keras.ops.not_equal(ids, 0), kinds, named, arrays.candidates)
    else:
        verdict = CueVerdict(dtype="float32", name="cues")
        model = keras.Model(ids, verdict(run(arrays.cues, "", by_domain=True))[0])
        verdict.set_weights([arrays.calibration])
    model.name = name
    return model


def word_table(model: keras.Model, layer: keras.Layer, ids: int) -> np.ndarray | None:
    """Return a layer's input for each word id, or `None` if it depends on the context too."""
    front = keras.Model(model.input, keras.tree.flatten(layer.input)[0])
    words = np.arange(ids, dtype=np.int32)
    table = keras.ops.convert_to_numpy(front(words[:, None]))[:, 0]
    together = keras.ops.convert_to_numpy(front(words[None, 1:33]))[0]
    return table if np.allclose(together, table[1:33], atol=1e-4) else None
