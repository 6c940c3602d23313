"""Files and folders that appear whole or not at all."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from keras_uncertainty.errors import KuzError


@contextmanager
def staged(target: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a path at which to make a file or folder, and rename it to `target` on success.

    A failure leaves nothing behind, not even the missing parents of `target`. A file replaces
    a file; a folder that has content is replaced only with `overwrite`.
    """
    target = target.resolve()
    anchor = next(parent for parent in target.parents if parent.exists())
    scratch = Path(tempfile.mkdtemp(prefix=".kuz-", dir=anchor))
    try:
        draft = scratch / "new" / target.name
        draft.parent.mkdir()
        yield draft
        target.parent.mkdir(parents=True, exist_ok=True)
        if overwrite and draft.is_dir() and target.is_dir():
            target.rename(scratch / "old")
        draft.replace(target)
    finally:
        shutil.rmtree(scratch)


def check_destination(folder: Path, kind: str, marker: str, overwrite: bool) -> None:
    """Refuse a folder that is in use. One that has the file `marker` is a `kind`, and may go."""
    if (folder / marker).is_file():
        if not overwrite:
            raise KuzError(f"{folder} is a {kind} already. Pick another --out, or --overwrite.")
    elif folder.is_file() or any(folder.glob("*")):
        raise KuzError(f"{folder} is in use, and is not a {kind}. Pick another --out.")


def write_text(target: Path, text: str) -> None:
    """Write or replace a UTF-8 file."""
    with staged(target) as draft:
        draft.write_text(text, encoding="utf-8")


def next_numbered(parent: Path) -> Path:
    """Return the folder under `parent` whose name is the next integer, from 1."""
    taken = [int(child.name) for child in parent.glob("*") if child.name.isdecimal()]
    return parent / str(max(taken, default=0) + 1)
