"""From a preset's name, a path or a URL to the runner for what is there."""

from importlib import resources
from pathlib import Path

from keras_uncertainty.errors import KuzError
from keras_uncertainty.inference.runner import Runner
from keras_uncertainty.manifest import MANIFEST_FILE, Manifest
from keras_uncertainty.text import Vocabulary

BASELINE_FORMATS = ("svm", "crf", "hmm")
#: The pretrained detectors. The first is the default.
PRESETS = ("general", "bio", "wiki", "fast")


def find_model(name: str | Path | None) -> Path:
    """Return a model's folder. A string is a preset's name, unless a model is at that path."""
    if name is None:
        return _preset_folder(PRESETS[0])
    folder = Path(name)
    if name in PRESETS and not (_holds_model(folder) or _versions(folder)):
        return _preset_folder(str(name))
    if not folder.exists():
        raise KuzError(
            f"No model at {name}. Give a preset ({', '.join(PRESETS)}), or a folder that kuz "
            "train or export wrote."
        )
    return folder


def _preset_folder(name: str) -> Path:
    return Path(str(resources.files("keras_uncertainty.exported_models") / name))


def _holds_model(folder: Path) -> bool:
    return (folder / MANIFEST_FILE).exists()


def _versions(folder: Path) -> list[Path]:
    return [path.parent for path in folder.glob("*/saved_model.pb") if path.parent.name.isdecimal()]


def is_url(name: object) -> bool:
    return isinstance(name, str) and name.startswith(("http://", "https://"))


def load_endpoint(url: str, timeout: float) -> tuple[Runner, Manifest, Vocabulary]:
    """Connect to a model on TF Serving or `kuz serve`."""
    from keras_uncertainty.inference.rest_runner import RestRunner

    runner = RestRunner(url, timeout)
    return runner, runner.manifest, runner.vocabulary


def load_folder(folder: Path) -> tuple[Runner, Manifest, Vocabulary]:
    """Load a model folder or an export; of a SavedModel's versions, the highest."""
    if not _holds_model(folder) and (versions := _versions(folder)):
        folder = max(versions, key=lambda version: int(version.name))
    manifest = Manifest.load(folder)
    manifest.check_files(folder)
    vocabulary = manifest.load_vocabulary(folder)
    try:
        return _runner(folder, manifest, vocabulary), manifest, vocabulary
    except ModuleNotFoundError as error:
        raise KuzError(
            f"{folder} needs {error.name}, which is not installed. "
            "Run `pip install .` in your clone."
        ) from error


def _runner(folder: Path, manifest: Manifest, vocabulary: Vocabulary) -> Runner:
    if manifest.format == "keras":
        from keras_uncertainty.inference.keras_runner import KerasRunner, load_keras_model

        return KerasRunner(load_keras_model(folder), manifest, vocabulary)
    if manifest.format == "savedmodel":
        from keras_uncertainty.inference.savedmodel_runner import SavedModelRunner

        return SavedModelRunner(folder, manifest)
    if manifest.format == "tflite":
        from keras_uncertainty.inference.tflite_runner import TFLiteRunner

        return TFLiteRunner(folder, manifest, vocabulary)
    if manifest.format == "onnx":
        from keras_uncertainty.inference.onnx_runner import OnnxRunner

        return OnnxRunner(folder, manifest, vocabulary)
    if manifest.format == "numpy":
        from keras_uncertainty.inference.numpy_runner import NumpyRunner

        return NumpyRunner(folder, manifest, vocabulary)
    if manifest.format in BASELINE_FORMATS:
        from keras_uncertainty.inference.baseline_runner import BaselineRunner

        return BaselineRunner(folder, manifest, vocabulary.tokenizer)
    raise KuzError(
        f"{folder} has the format {manifest.format!r}, which this release cannot run. "
        "Upgrade keras-uncertainty-zoo."
    )
