"""What an export function returns."""

from dataclasses import dataclass
from pathlib import Path

from keras_uncertainty.model_folder import own_files


@dataclass(frozen=True, kw_only=True)
class ExportReport:
    """Where an export is, and how it compared with the Keras model on the probe sentences.

    Attributes:
        path: Its folder; for a SavedModel, the new version's.
        size: The bytes of its files.
        difference: The largest difference in probability, near ties aside.
        near_ties: The number of probes that differed because k-max selection met a near tie.
    """

    path: Path
    size: int
    difference: float
    near_ties: int


def model_size(folder: Path) -> int:
    return sum((folder / name).stat().st_size for name in own_files(folder))
