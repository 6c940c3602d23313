"""`fine_tune`: training that goes on from a trained model."""

from pathlib import Path
from typing import Any

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.data import ReadOptions, load_corpus
from keras_uncertainty.data.corpora import Data
from keras_uncertainty.zoo.models.registry import ZooModel
from keras_uncertainty.zoo.models.tagger_models import TRANSFORMER_RECIPE
from keras_uncertainty.zoo.training.run import train

RECIPE = {"epochs": 3, "learning_rate": 1e-3, "scope_passes": 1}


def fine_tune(start: str | Path, data: Data, **arguments: Any) -> Path:
    """Train a copy of a preset or a model folder on more data, and return the new folder.

    The copy keeps the network, kinds and vocabulary, and gets a new threshold and calibration.

    Args:
        start: A preset's name, a model folder or a NumPy export.
        data: A corpus's name, a labelled file, a `Corpus`, or a list of these.
        **arguments: Those of `train`, and the settings of the recipe.
    """
    if arguments.get("vectors", "minilm") != "minilm":
        raise KuzError(f"Fine-tuning keeps the word vectors of {start}. Leave out --vectors.")
    detector = Detector.load(start)
    name, original = detector.manifest.model, detector.keras_model
    if original is None:
        raise KuzError(f"{start} holds no Keras model. Give a preset, or a neural model's folder.")

    def copy(*_: Any) -> Any:
        import keras

        model = keras.models.clone_model(original)
        model.set_weights(original.get_weights())
        return model

    if detector.manifest.is_multiclass:
        data = load_corpus(data, options=ReadOptions(classes=detector.labels))
    recipe = TRANSFORMER_RECIPE if name == "transformer" else RECIPE
    return train(ZooModel(name, "", copy, {}, recipe=recipe, start=detector), data, **arguments)
