"""The lexicon of a trained model that matches words with cues: naming it, and replacing it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.manifest import KERAS_FILE, VOCABULARY_FILE
from keras_uncertainty.model_folder import check_destination, writing_model
from keras_uncertainty.outputs import Output
from keras_uncertainty.text.lexicon import known_phrases, plain_phrases, read_cues

if TYPE_CHECKING:
    import keras


def lexicon_of(detector: Detector) -> tuple[str, ...]:
    """Return the cue phrases that a model, or its export, matches words with."""
    if (output := detector.manifest.outputs.get("matched_cue")) is None:
        raise KuzError(
            f"{detector.manifest.model} has no lexicon to show or replace. Train a cnn_ext_match, "
            "or add cues to a tagger with --rules."
        )
    return output.labels


def name_cues(model: "keras.Model", phrases: Sequence[str]) -> None:
    """Tell a new model's matching layer, if it has one, the phrase behind each cue vector."""
    for layer in model.layers:
        if getattr(layer, "scoring", None) == "best_cue":
            layer.cue_phrases = tuple(phrases)


def replace_cues(
    model: str | Path, cues: str | Path | Sequence[str], out: str | Path, *, overwrite: bool = False
) -> Path:
    """Write a copy of a `cnn_ext_match` model with another lexicon, and return its folder.

    Nothing is trained, and the threshold stays.

    Args:
        model: The model's folder.
        cues: The phrases, or a file with one a line.
        overwrite: Whether to replace a model that is at `out`.
    """
    check_destination(out := Path(out), overwrite)
    given = read_cues(Path(cues)) if isinstance(cues, str | Path) else cues
    detector = Detector.load(model)
    lexicon_of(detector)
    if (network := detector.keras_model) is None:
        raise KuzError(f"{model} is an export. Replace the cues of its model, and export again.")
    words, manifest = detector.vocabulary, detector.manifest
    phrases = known_phrases(plain_phrases(given, words.tokenizer), words)
    vectors = words.with_vectors(network.get_layer("words").get_weights()[0])
    copy = _with_cues(network, vectors.embed(phrases), phrases)
    manifest = replace(
        manifest,
        outputs=manifest.outputs | {"matched_cue": Output("token", tuple(phrases))},
        training=manifest.training | {"cues_replaced": True},
    )
    with writing_model(out, overwrite) as draft:
        copy.save(draft / KERAS_FILE)
        words.save(draft / VOCABULARY_FILE)
        manifest.save(draft)
    return out


def _with_cues(network: "keras.Model", cue_vectors: Any, phrases: list[str]) -> "keras.Model":
    """Return a model that has a new attention layer, and shares all other layers."""
    import keras

    attention = network.get_layer("attention")
    changed = attention.with_cues(cue_vectors, phrases)
    return keras.models.clone_model(
        network, clone_function=lambda layer: changed if layer is attention else layer
    )
