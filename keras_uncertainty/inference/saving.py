"""Writing a `Detector` as a model folder, with the choices that its user has made."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from keras_uncertainty.errors import KuzError
from keras_uncertainty.inference.loading import load_folder
from keras_uncertainty.manifest import (
    CARD_FILE,
    KERAS_FILE,
    VOCABULARY_FILE,
    Manifest,
    check_threshold,
)
from keras_uncertainty.model_folder import claimed_files, writing_model

if TYPE_CHECKING:
    from keras_uncertainty.inference.detector import Detector

#: Exports whose graph has the kinds that count built in.
_GRAPH_FORMATS = ("tflite", "onnx")


def save_detector(detector: "Detector", source: Path | None, out: Path, overwrite: bool) -> None:
    """Write the folder `out`.

    Args:
        source: The folder that the detector was loaded from, if any.
    """
    _check_can_be_saved(detector, source)
    manifest = _with_choices(detector)
    export = manifest.format if manifest.format in _GRAPH_FORMATS else None
    with writing_model(out, overwrite, export) as draft:
        replace(manifest, files={}).save(draft)
        if manifest.format == "keras":
            _save_network(detector, draft)
        else:
            assert source
            _copy_files(detector.manifest, source, draft)
        # Its author may have added to the card, which is still true of an unchanged model.
        if source and manifest == detector.manifest and (source / CARD_FILE).is_file():
            shutil.copyfile(source / CARD_FILE, draft / CARD_FILE)


def _check_can_be_saved(detector: "Detector", source: Path | None) -> None:
    manifest = detector.manifest
    if manifest.format == "savedmodel" or (source is None and manifest.format != "keras"):
        raise KuzError(
            f"This {manifest.model} is a SavedModel or a server's, which cannot be saved. Save "
            "the model that it came from."
        )
    if manifest.format in _GRAPH_FORMATS and {*detector.kinds} != {*manifest.kinds}:
        raise KuzError(
            f"This {manifest.model} has its kinds in its graph. Export the model that it came "
            "from again, with --kinds."
        )
    if detector.rules:
        raise KuzError("A model folder cannot hold rules. Give them when you load it instead.")
    check_threshold(detector.threshold)


def _with_choices(detector: "Detector") -> Manifest:
    """Return the manifest with the detector's threshold, kinds and label names."""
    old = detector.manifest
    new = replace(
        old, threshold=float(detector.threshold), kinds=detector.kinds, labels=detector.labels
    )
    if old.dev and (new.threshold, {*new.kinds}) != (old.threshold, {*old.kinds}):
        # The scores no longer apply, so keep with them the choices that they were measured with.
        return replace(new, dev={"threshold": old.threshold, "kinds": old.kinds} | old.dev)
    return new


def _save_network(detector: "Detector", draft: Path) -> None:
    """Write the network as it is in memory, and make sure that it loads again."""
    assert detector.keras_model is not None
    detector.keras_model.save(draft / KERAS_FILE)
    detector.vocabulary.save(draft / VOCABULARY_FILE)
    try:
        load_folder(draft)
    except KuzError as error:
        raise KuzError(
            f"{detector.manifest.model} would not load again. Use no Python lambda in it, and "
            "register its own layers with keras.saving.register_keras_serializable."
        ) from error


def _copy_files(manifest: Manifest, source: Path, draft: Path) -> None:
    if Manifest.load(source).training != manifest.training:
        raise KuzError(f"{source} has changed since it was loaded. Load it again.")
    manifest.check_files(source)
    for name in claimed_files(manifest):
        shutil.copyfile(source / name, draft / name)
