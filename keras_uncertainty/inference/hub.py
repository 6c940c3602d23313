"""Models on the Hugging Face Hub. Only their data files are fetched, and no program is loaded."""

import re
from contextlib import suppress
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from keras_uncertainty.errors import KuzError, naming_missing_libraries
from keras_uncertainty.inference.loading import find_model
from keras_uncertainty.manifest import CARD_FILE, MANIFEST_FILE, Manifest
from keras_uncertainty.model_folder import claimed_files

_SCHEME = "hf://"
_NAME = r"\w[\w.-]*"
_ADDRESS = re.compile(
    rf"{_SCHEME}(?P<repository>{_NAME}/{_NAME})"
    rf"(?:@(?P<revision>\w[\w.%-]*))?(?P<folder>(?:/{_NAME})*)/?",
    re.ASCII,
)
_DATA_FILE = re.compile(r"\w+\.(?:json|npz|keras|tflite|onnx|crfsuite)", re.ASCII)


def is_on_hub(name: object) -> bool:
    return isinstance(name, str) and name.startswith(_SCHEME)


def locate_model(name: str | Path | None, timeout: float = 30.0) -> Path:
    """Return the folder of a preset, a path or `hf://owner/name[@revision][/folder]`.

    A model on the Hub is downloaded to the Hub's cache, unless that has it already.
    """
    if not is_on_hub(name):
        return find_model(name)
    with naming_missing_libraries(name):
        return _download(str(name), timeout)


def _download(address: str, timeout: float) -> Path:
    if not (parts := _ADDRESS.fullmatch(address)):
        raise KuzError(
            f"{address} is not a model's address. Write hf://owner/name, and then any "
            "@revision and /folder."
        )
    from huggingface_hub import errors, hf_hub_download

    subfolder = PurePosixPath(parts["folder"].lstrip("/"))

    def fetch(file: str, revision: str) -> Path:
        path = str(subfolder / file)
        return Path(
            hf_hub_download(parts["repository"], path, revision=revision, etag_timeout=timeout)
        )

    file = MANIFEST_FILE
    try:
        path = fetch(file, unquote(parts["revision"] or "main"))
        # The cache names a snapshot after its commit. Ask for that, as a branch may move meanwhile.
        commit = path.parents[len(subfolder.parts)].name
        manifest = Manifest.load(path.parent)
        _refuse_programs(address, manifest)
        for file in claimed_files(manifest):
            fetch(file, commit)
    except (KuzError, ModuleNotFoundError):
        raise
    except Exception as error:  # The Hub's client and its HTTP library have no common base.
        raise KuzError(f"Cannot load {address}: {_cause(error, file)}") from error
    if manifest.card:
        with suppress(errors.EntryNotFoundError):
            fetch(CARD_FILE, commit)
    return path.parent


def _refuse_programs(address: str, manifest: Manifest) -> None:
    if manifest.format == "savedmodel":
        raise KuzError(
            f"{address} is a SavedModel, which is a TensorFlow program. If you trust it, download "
            "it yourself and give its folder."
        )
    for file in claimed_files(manifest):
        if not _DATA_FILE.fullmatch(file):
            raise KuzError(
                f"{address} lists {file!r}, which is not a model's data file. Ask its author for "
                "a folder that kuz wrote."
            )
    if manifest.format == "keras":
        from keras.src.saving.serialization_lib import in_safe_mode

        if in_safe_mode() is False:  # Keras then ignores the `safe_mode=True` that we pass.
            raise KuzError(
                f"{address} could run code, as this process has switched off Keras's safe mode. "
                "Load it before you call keras.config.enable_unsafe_deserialization."
            )


def _cause(error: Exception, file: str) -> str:
    """Return why a download failed, and the remedy."""
    from huggingface_hub import errors

    if isinstance(error, errors.GatedRepoError):
        return "it is gated. Ask for access on its page, and set HF_TOKEN."
    if isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError):
        return "the Hub has no such model. Check the name or, for a private one, set HF_TOKEN."
    if isinstance(error, errors.RevisionNotFoundError):
        return "it has no such revision. Give one of its branches, tags or commits."
    if isinstance(error, errors.LocalEntryNotFoundError):
        return "the Hub gave no answer, and the cache lacks it. Check the network."
    if isinstance(error, errors.EntryNotFoundError):
        return f"it has no {file}. Give a repository that holds a whole folder that kuz wrote."
    return f"{file} did not arrive ({type(error).__name__}). Check the network and the free space."
