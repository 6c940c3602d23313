"""What is checked of a user's own model before any time goes into training it."""

import logging
from collections.abc import Sequence

import keras
import numpy as np

from keras_uncertainty.errors import KuzError
from keras_uncertainty.inference.declared import named_outputs
from keras_uncertainty.text import Vocabulary

log = logging.getLogger(__name__)

_SENTENCES = 4
#: Rounding moves an untrained model's probability by far less than this.
_TOLERANCE = 1e-4


def check_model(model: keras.Model, vocabulary: Vocabulary, texts: Sequence[str]) -> None:
    """Refuse a model that could not be loaded again, and warn of one that padding affects."""
    named_outputs(model)  # That refuses the wrong shapes.
    try:
        config = keras.saving.serialize_keras_object(model)
        keras.saving.deserialize_keras_object(config, safe_mode=True)
    except Exception as error:  # Keras raises errors with no common base.
        raise KuzError(
            f"{model.name} could not be loaded again after training ({type(error).__name__}). "
            "Register its layers with keras.saving.register_keras_serializable, give them a "
            "get_config, and use no Lambda layer."
        ) from error

    for text in texts[:_SENTENCES]:
        ids = vocabulary.encode([text])
        alone, padded = (
            keras.ops.convert_to_numpy(model(np.pad(ids, [(0, 0), (0, extra)])))
            for extra in (0, 16)
        )
        if np.abs(alone - padded).max() > _TOLERANCE:
            log.warning(
                "Padding changes the output of %s, so a sentence's score will depend on its "
                "batch. Give the Embedding mask_zero=True, and use layers that keep the mask, "
                "such as MaskedConv1D in place of Conv1D.",
                model.name,
            )
            return
