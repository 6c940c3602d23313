"""The presets from each seed. Seed 0 is the one that ships."""

from functools import cache
from pathlib import Path

from keras_uncertainty.inference.loading import find_model
from keras_uncertainty.zoo.presets.building import build_presets, run_of
from keras_uncertainty.zoo.presets.teachers import courses

SEEDS = (0, 1, 2)
_courses = cache(courses)


def preset_folder(name: str, seed: int, runs: Path) -> Path:
    """Return a preset's folder, training it under `runs` unless it is there."""
    folder = runs / str(seed) / name if seed else find_model(name)
    if not folder.exists():
        list(build_presets(run_of(name), _courses(runs), folder.parent, seed))
    return folder
