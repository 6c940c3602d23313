"""Writing a model's folder. We replace only what we wrote: a user's files beside it stay."""

import hashlib
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from keras_uncertainty.atomic import SCRATCH_PREFIX, resolved, scratch_folder, staged
from keras_uncertainty.errors import KuzError
from keras_uncertainty.manifest import (
    CARD_FILE,
    KERAS_FILE,
    MANIFEST_FILE,
    VOCABULARY_FILE,
    Manifest,
)
from keras_uncertainty.model_card import render_card

log = logging.getLogger(__name__)

#: An unfinished training run keeps its state in a folder whose name starts with this.
RESUME_PREFIX = ".resume-"
#: The weight files for each way of storing a model. A manifest of format 1 does not list them.
_FORMAT_1_FILES = {
    "keras": (KERAS_FILE,),
    "numpy": ("words.npz", "tagger.npz"),
    "tflite": ("model.tflite",),
    "svm": ("svm.json",),
    "hmm": ("hmm.json",),
    "crf": ("crf.json", "model.crfsuite"),
}
_EXPORT_NAMES = {"tflite": "TFLite", "onnx": "ONNX", "numpy": "NumPy"}


def check_destination(folder: Path, overwrite: bool, export: str | None = None) -> None:
    """Refuse a folder that is in use or cannot be written, before any work goes into its content.

    Args:
        overwrite: Whether a model that is there may be replaced.
        export: The format of the export to write, which replaces only one of its own format.
    """
    place = resolved(folder)
    name = f"{_EXPORT_NAMES[export]} export" if export else "model folder"
    manifest = _manifest(place)
    if manifest and manifest.format in ([export] if export else _FORMAT_1_FILES):
        if not overwrite:
            raise KuzError(f"{folder} is a {name} already. Pick another --out, or --overwrite.")
    elif place.is_file() or not all(map(_is_leftover, place.glob("*"))):
        raise KuzError(f"{folder} is in use, and is not a {name}. Pick another --out.")
    with scratch_folder(place):
        pass


@contextmanager
def writing_model(folder: Path, overwrite: bool, export: str | None = None) -> Iterator[Path]:
    """Yield an empty folder for a model's files and its manifest, and then put them in `folder`."""
    check_destination(folder, overwrite, export)
    if not folder.exists():
        with staged(folder) as draft:
            draft.mkdir()
            yield draft
            record_files(draft)
        return
    # The folder may be a mount point, or hold a user's files, so it stays and its files change.
    with scratch_folder(resolved(folder)) as scratch:
        draft, replaced = scratch / "new", scratch / "old"
        draft.mkdir()
        yield draft
        record_files(draft)
        _exchange(folder, draft, replaced)


def record_files(folder: Path) -> None:
    """Give a folder that has just been written a card, and list its files in its manifest."""
    manifest = Manifest.load(folder)
    card = render_card(manifest).encode()
    if not (folder / CARD_FILE).exists():
        (folder / CARD_FILE).write_bytes(card)
    replace(manifest.with_files(folder), card=hashlib.sha256(card).hexdigest()).save(folder)


def claimed_files(manifest: Manifest) -> tuple[str, ...]:
    """Return the names of the files that a model needs besides its manifest."""
    return tuple(manifest.files or (VOCABULARY_FILE, *_FORMAT_1_FILES.get(manifest.format, ())))


def own_files(folder: Path) -> list[str]:
    """Return the names of the files that the model in `folder` needs, with the manifest last."""
    if (manifest := _manifest(folder)) is None:
        return []
    return [name for name in (*claimed_files(manifest), MANIFEST_FILE) if (folder / name).is_file()]


def _exchange(folder: Path, draft: Path, replaced: Path) -> None:
    """Move the old model's files to `replaced` and the draft's in. Undo that if it is cut short."""
    # Only a SavedModel has subfolders, and it is never replaced.
    old, new = [name for name in own_files(folder) if Path(name).name == name], own_files(draft)
    card, earlier = folder / CARD_FILE, _manifest(folder)
    if earlier and earlier.has_unedited_card(folder):
        old, new = [CARD_FILE, *old], [CARD_FILE, *new]
    elif card.exists():
        log.warning("%s is your own text, so it stays. Check that it fits the new model.", card)
    else:
        new = [CARD_FILE, *new]
    for name in new:
        if name not in old and (folder / name).exists():
            raise KuzError(
                f"{folder / name} is not the model's own. Move it, or pick another --out."
            )
        if name in old:
            shutil.copymode(folder / name, draft / name)
    replaced.mkdir()
    moves = [(folder / name, replaced / name) for name in reversed(old)]
    moves += [(draft / name, folder / name) for name in new]
    started = []
    try:
        for source, target in moves:
            started.append((source, target))
            source.replace(target)
    except BaseException:
        for source, target in reversed(started):
            if not source.exists():
                target.replace(source)
        raise


def _manifest(folder: Path) -> Manifest | None:
    try:
        return Manifest.load(folder)
    except KuzError:
        return None


def _is_leftover(path: Path) -> bool:
    """Return whether a folder that holds this still counts as empty."""
    return path.name.startswith((SCRATCH_PREFIX, RESUME_PREFIX)) or path.name == "lost+found"
