"""Where the named corpora's files are, and how they get there."""

import logging
import os
from pathlib import Path

from keras_uncertainty.data.catalogue import DOWNLOADS
from keras_uncertainty.errors import KuzError

log = logging.getLogger(__name__)


def corpus_folder(corpus: str) -> Path:
    """Return the corpus's folder under `KUZ_DATA_DIR`, or else under the user's cache."""
    import pooch

    return Path(os.environ.get("KUZ_DATA_DIR") or pooch.os_cache("kuz")).expanduser() / corpus


def fetch(corpus: str, name: str) -> Path:
    """Return the path of a corpus's file, after downloading and checking it if it is absent."""
    import pooch

    from keras_uncertainty.atomic import staged

    path = corpus_folder(corpus) / name
    if path.is_file():
        return path
    address, sha256 = DOWNLOADS[name]
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        with staged(path) as draft:
            pooch.retrieve(address + name, sha256, fname=name, path=draft.parent)
    except KuzError:  # The folder cannot be written, which is no fault of the network.
        raise
    except (OSError, ValueError) as error:
        cause = "wrong checksum" if type(error) is ValueError else type(error).__name__
        raise KuzError(
            f"Cannot download {address}{name} ({cause}). Check the network, or put the file in "
            f"{path.parent}."
        ) from error
    log.info("Downloaded %s.", path)
    return path
