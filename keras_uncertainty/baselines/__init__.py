"""The paper's non-neural systems. Each is stored as plain data, and imports its library late."""

from pathlib import Path

from keras_uncertainty.baselines.base import Baseline
from keras_uncertainty.baselines.crf import CueCrf
from keras_uncertainty.baselines.hmm import CueHmm
from keras_uncertainty.baselines.svm import CueSvm
from keras_uncertainty.errors import KuzError
from keras_uncertainty.manifest import Manifest, damaged

_BY_FORMAT: dict[str, type[Baseline]] = {kind.format: kind for kind in (CueSvm, CueCrf, CueHmm)}


def load_baseline(manifest: Manifest, folder: Path) -> Baseline:
    """Return the baseline that a model folder holds."""
    try:
        return _BY_FORMAT[manifest.format](**manifest.settings).load(folder)
    except (KuzError, ModuleNotFoundError):
        raise
    except Exception as error:  # NumPy, zipfile and CRFsuite each raise their own.
        raise damaged(folder, error) from error
