"""Files and folders that appear whole or not at all."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from keras_uncertainty.errors import KuzError

SCRATCH_PREFIX = ".kuz-"


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a path at which to make a file or a new folder, and rename it to `target` on success.

    A failure leaves nothing behind, not even the missing parents of `target`. A file that is
    replaced hands on its permissions.
    """
    target = resolved(target)
    with scratch_folder(target.parent) as scratch:
        draft = scratch / target.name
        yield draft
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.is_file():
            shutil.copymode(target, draft)
        draft.replace(target)


@contextmanager
def scratch_folder(place: Path) -> Iterator[Path]:
    """Yield a hidden folder in `place`, or in the nearest parent that exists, and then remove it.

    What is made there is on the same file system as `place`, so a rename can move it.
    """
    anchor = next(folder for folder in (place, *place.parents) if folder.exists())
    try:
        scratch = Path(tempfile.mkdtemp(prefix=SCRATCH_PREFIX, dir=anchor))
    except OSError as error:
        raise KuzError(
            f"Cannot write in {anchor} ({error.strerror}). Pick another place."
        ) from error
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch)


def resolved(path: Path) -> Path:
    """Return the absolute path without symbolic links."""
    try:
        path = path.resolve()
    except RuntimeError:  # Before Python 3.13, a loop raises this; since then, it stays a link.
        is_loop = True
    else:
        is_loop = any(step.is_symlink() for step in (path, *path.parents))
    if is_loop:
        raise KuzError(f"{path} leads into a loop of symbolic links. Pick another place.")
    return path


def write_text(target: Path, text: str) -> None:
    """Write or replace a UTF-8 file."""
    with staged(target) as draft:
        draft.write_text(text, encoding="utf-8")


def next_numbered(parent: Path) -> Path:
    """Return the folder under `parent` whose name is the next integer, from 1."""
    taken = [int(child.name) for child in parent.glob("*") if child.name.isdecimal()]
    return parent / str(max(taken, default=0) + 1)
