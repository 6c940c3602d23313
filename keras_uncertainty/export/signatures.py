"""The graphs that a SavedModel serves, from raw text to predictions."""

from pathlib import Path

import keras
import tensorflow as tf

from keras_uncertainty.export.graph_cues import graph_cues
from keras_uncertainty.export.tracing import Graph, holder, trace
from keras_uncertainty.inference import Detector
from keras_uncertainty.inference.cues import KindChoice
from keras_uncertainty.manifest import MANIFEST_FILE, VOCABULARY_FILE
from keras_uncertainty.text import MAX_TOKENS
from keras_uncertainty.text.graph_tokenizer import GraphTokenizer
from keras_uncertainty.text.graph_vocabulary import graph_vocabulary

Outputs = dict[str, tf.Tensor]
_VERDICT = ("probability", "label", "truncated")
_CLASSES = ("label_name", "probabilities")


def serving_signatures(
    network: keras.Model, detector: Detector, folder: Path
) -> tuple[tf.Module, dict[str, Graph]]:
    """Return what to save, and its signatures. `folder` holds the export's description."""
    manifest, vocabulary = detector.manifest, detector.vocabulary
    tokenizer, find_ids = GraphTokenizer(vocabulary.tokenizer), graph_vocabulary(vocabulary)

    @tf.function  # Traced once, for every signature. Each runs only the part that it needs.
    def explain(text: tf.Tensor) -> Outputs:
        tokens = tokenizer.tokenize(text)
        every_id = find_ids(tokens)
        # The network gets at least the shape of `id_batch`, even with no sentence or no token.
        rows, longest = tf.size(text), tf.cast(tf.reduce_max(every_id.row_lengths()), tf.int32)
        shape = tf.maximum([rows, tf.minimum(longest, MAX_TOKENS)], [1, 2])
        ids = tf.ensure_shape(every_id.to_tensor(shape=shape), (None, None))
        outputs = network(ids)
        # A larger id is that of a word piece which does not start a token.
        outputs["length"] = tf.reduce_sum(tf.cast((ids > 0) & (ids < len(vocabulary)), tf.int32), 1)
        outputs["tokens"] = tokens.words.to_tensor(shape=shape)
        if manifest.finds_cues:
            outputs["token_start"] = tokens.starts.to_tensor(shape=shape)
            outputs["token_end"] = tokens.ends.to_tensor(shape=shape)
        outputs = {name: output[:rows] for name, output in outputs.items()}
        outputs["truncated"] = every_id.row_lengths() > MAX_TOKENS
        if not manifest.is_multiclass:
            label = tf.cast(outputs["probability"] >= detector.threshold, tf.int32)
            return outputs | {"label": label}
        label = tf.argmax(outputs["probabilities"], axis=1, output_type=tf.int32)
        return outputs | {"label": label, "label_name": tf.gather(list(detector.labels), label)}

    def predict(text: tf.Tensor) -> Outputs:
        outputs = explain(text)
        names = _VERDICT + _CLASSES if manifest.is_multiclass else _VERDICT
        return {name: outputs[name] for name in names}

    def cues(text: tf.Tensor) -> Outputs:
        outputs = explain(text)
        kinds = KindChoice.of(manifest.all_kinds, detector.kinds, manifest.hidden_kinds)
        return {name: outputs[name] for name in _VERDICT} | graph_cues(text, outputs, kinds)

    def describe(text: tf.Tensor) -> Outputs:
        files = {"manifest": MANIFEST_FILE, "vocabulary": VOCABULARY_FILE}
        return {k: tf.fill(tf.shape(text), (folder / v).read_bytes()) for k, v in files.items()}

    text = tf.TensorSpec((None,), tf.string, "text")
    functions = {"serving_default": predict, "explain": explain, "describe": describe}
    functions |= {"cues": cues} if manifest.finds_cues else {}
    signatures = {name: trace(function, text) for name, function in functions.items()}
    module = holder(*signatures.values())
    module.tokenizer, module.ids = tokenizer, find_ids
    return module, signatures
