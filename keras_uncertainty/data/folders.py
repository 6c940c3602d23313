"""A folder of labelled files, as one corpus."""

import hashlib
import logging
from pathlib import Path

from keras_uncertainty.data.brat import text_file
from keras_uncertainty.data.conll import CONLL_SUFFIXES
from keras_uncertainty.data.sources import SUFFIXES, list_files, suffix_of
from keras_uncertainty.documents import DOCUMENT_FORMATS
from keras_uncertainty.errors import KuzError

log = logging.getLogger(__name__)

_LABELLED_SUFFIXES = (
    ".ann",
    *CONLL_SUFFIXES,
    *(suffix for suffix, form in SUFFIXES.items() if form not in DOCUMENT_FORMATS),
)


def labelled_files(folder: Path) -> list[Path]:
    """Return the labelled files in and below a folder; of brat's, the `.ann` files."""
    # brat keeps its settings in `.conf` files.
    files = list_files([folder], (*_LABELLED_SUFFIXES, ".conf"))
    files = [path for path in files if suffix_of(path.name) != ".conf"]
    annotations = [path for path in files if path.suffix.lower() == ".ann"]
    if not files:
        raise KuzError(f"{folder} has no labelled file. Check that it is the right folder.")
    if not annotations:
        return files
    if others := sorted({*files} - {*annotations, *map(text_file, annotations)}):
        log.warning(
            "Leaving out %s of the files in %s, such as %s: they have no .ann file.",
            f"{len(others):,}",
            folder,
            others[0].name,
        )
    return annotations


def folder_checksum(files: list[Path]) -> str:
    """Return one SHA-256 for these files, and the texts that any `.ann` files belong to."""
    texts = [text_file(path) for path in files if path.suffix.lower() == ".ann"]
    digests = (hashlib.sha256(path.read_bytes()).digest() for path in (*files, *texts))
    return hashlib.sha256(b"".join(digests)).hexdigest()
