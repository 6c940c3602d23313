"""The state of a fit between two epochs, from which an interrupted run goes on unchanged."""

import json
import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import keras
import numpy as np

from keras_uncertainty.atomic import staged

log = logging.getLogger(__name__)


@dataclass
class FitState:
    """How far a fit has come.

    Attributes:
        history: The loss, and any dev score, of each finished epoch.
        arrays: Lists of arrays by name, such as the latest variables and the best epoch's.
    """

    history: list[dict[str, float]] = field(default_factory=list)
    arrays: dict[str, list[np.ndarray]] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        flat: dict[str, Any] = {
            f"{name}/{index}": array
            for name, arrays in self.arrays.items()
            for index, array in enumerate(arrays)
        }
        with staged(path) as draft:
            np.savez(draft, history=json.dumps(self.history), **flat)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Return the stored state, or that of a new fit if there is none that can be read."""
        if not path.exists():
            return cls()
        try:
            with np.load(path) as stored:
                state = cls(json.loads(stored["history"].item()))
                for key in stored.files[1:]:
                    state.arrays.setdefault(key.partition("/")[0], []).append(stored[key])
        except Exception:  # NumPy and zipfile raise errors with no common base.
            log.warning("The checkpoint %s is damaged, so this fit starts again.", path)
            return cls()
        return state


def changing_variables(model: keras.Model) -> list[keras.Variable]:
    """Return what training changes: the weights, random seeds and statistics, not frozen tables."""
    return [variable for variable in model.variables if variable.trainable or variable.ndim < 2]


def snapshot(variables: list[keras.Variable]) -> list[np.ndarray]:
    return [np.array(keras.ops.convert_to_numpy(variable)) for variable in variables]


def restore(variables: list[keras.Variable], values: list[np.ndarray]) -> None:
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value)
