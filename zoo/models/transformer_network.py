"""The builder of `transformer`, on a KerasHub backbone."""

from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops

from keras_uncertainty import layers
from keras_uncertainty.errors import KuzError, import_extra
from keras_uncertainty.layers.cue_tagger import INITIAL_LOGIT
from keras_uncertainty.text import MAX_TOKENS, Vocabulary
from keras_uncertainty.text.vectors import word_pieces
from keras_uncertainty.text.vocabulary import PADDING_ID
from keras_uncertainty.zoo.models.tagger_models import Transformer

#: Under Adam, a larger input is a larger learning rate. The backbone's is too low for a new layer.
_HEAD_GAIN = 10.0


def build_transformer(vocabulary: Vocabulary, spec: Transformer) -> keras.Model:
    """Return a model that tags cues, each in the light of the sentence's attended summary."""
    ids = keras.Input((None,), dtype="int32", name="ids")
    backbone = _word_backbone(*_load(spec), vocabulary.words)
    framed = _frame(ids, first=len(vocabulary), last=len(vocabulary) + 1)
    inputs = {
        "token_ids": framed,
        "segment_ids": ops.minimum(framed, 0),  # TFLite's converter mistakes a product with 0.
        "padding_mask": ops.minimum(framed, 1),
    }
    outputs = backbone({name: inputs[name] for name in backbone.input})
    states = (outputs["sequence_output"] if isinstance(outputs, dict) else outputs)[:, 1:-1]

    real = ops.not_equal(ids, PADDING_ID)
    attention = layers.InternalAttention(compatibility="scaled_dot", name="attention")
    weighted, _ = attention(states, mask=real, return_attention_scores=True)
    summary = layers.AttentionAverage()(weighted, mask=real)
    prior = keras.initializers.Constant(INITIAL_LOGIT)
    head = keras.layers.Dense(3, kernel_initializer="zeros", bias_initializer=prior)
    context = keras.layers.Dense(3, kernel_initializer="zeros")
    scores = head(_HEAD_GAIN * states) + ops.expand_dims(context(summary), 1)
    verdict = layers.CueVerdict(dtype="float32", name="cues")
    return keras.Model(ids, verdict(ops.expand_dims(scores, 2), mask=real)[0])


def _frame(ids: keras.KerasTensor, first: int, last: int) -> keras.KerasTensor:
    """Put one id before each sentence, and another between it and its padding."""
    framed = ops.pad(ops.pad(ids, [(0, 0), (1, 0)], constant_values=first), [(0, 0), (0, 1)])
    previous = ops.pad(ids, [(0, 0), (2, 0)], constant_values=first)
    return ops.where(ops.equal(framed, PADDING_ID) & (previous != PADDING_ID), last, framed)


def _load(spec: Transformer) -> tuple[Any, dict[str, int]]:
    """Return a checkpoint's backbone, and the id of each of its word pieces."""
    hub, name = import_extra("keras_hub", "transformer"), spec.checkpoint
    on_hugging_face = "/" in name and "://" not in name and not Path(name).is_dir()
    preset = f"hf://{name}" if on_hugging_face else name
    try:
        tokenizer = hub.tokenizers.Tokenizer.from_preset(preset)
        if isinstance(tokenizer, hub.tokenizers.WordPieceTokenizer):
            pieces = {piece: index for index, piece in enumerate(tokenizer.get_vocabulary())}
            return hub.models.Backbone.from_preset(preset, dropout=spec.dropout), pieces
    except Exception as error:  # KerasHub and the hubs' clients raise errors with no common base.
        raise KuzError(
            f"Cannot load the checkpoint {name} ({type(error).__name__}). Check the network, and "
            "give a Hugging Face name, a KerasHub preset or a folder."
        ) from error
    raise KuzError(f"{name} does not use WordPiece. Give a BERT or DistilBERT checkpoint.")


def _word_backbone(pretrained: Any, pieces: dict[str, int], words: list[str]) -> Any:
    """Return a copy that takes word ids, then those of [CLS] and [SEP], up to `MAX_TOKENS`.

    A word is the frozen mean of its pieces. So the model reads, exports and points at the same
    tokens as every other in the zoo. Positions beyond the checkpoint's own repeat them.
    """
    table = ops.convert_to_numpy(pretrained.token_embedding.embeddings)
    spellings = (word_pieces(w, pieces) or [pieces["[UNK]"]] for w in [*words, "[CLS]", "[SEP]"])
    vectors = np.stack([table[spelling].mean(axis=0) for spelling in spellings])
    sizes = {"vocabulary_size": len(vectors), "max_sequence_length": MAX_TOKENS + 2}
    backbone = pretrained.from_config(pretrained.get_config() | sizes)
    for new, old in zip(backbone.weights, pretrained.weights, strict=True):
        is_table = old is pretrained.token_embedding.embeddings
        new.assign(vectors if is_table else np.resize(ops.convert_to_numpy(old), new.shape))
    backbone.token_embedding.trainable = False
    for layer in backbone.layers:
        if layer.name == "pooled_dense":  # Its output is not used.
            layer.trainable = False
    return backbone
