"""A search over a model's settings on the dev split, with KerasTuner."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from keras_uncertainty.data import load_corpus
from keras_uncertainty.data.corpora import Data
from keras_uncertainty.errors import KuzError, import_extra
from keras_uncertainty.zoo.training.job import Job, settings_of
from keras_uncertainty.zoo.training.run import RUNS, dev_score

log = logging.getLogger(__name__)

_RATES = {"adam": [5e-4, 1e-3, 2e-3, 4e-3], "sgd": [0.01, 0.03, 0.1], "adagrad": [0.03, 0.1, 0.3]}
_CANDIDATES: dict[str, list[Any]] = {
    "word_dropout": [0.0, 0.05, 0.15],
    "dropout": [0.1, 0.3, 0.5],
    "vector_dropout": [0.1, 0.3, 0.5],
    "hidden_units": [50, 100, 200, 500],
}
_BASELINE_CANDIDATES: dict[str, list[Any]] = {
    "c": [1.0, 3.0, 10.0, 30.0],
    "gamma": [0.005, 0.02, 0.08],
    "l1": [0.0, 0.1, 0.5],
    "l2": [0.01, 0.1, 1.0],
    "smoothing": [0.001, 0.01, 0.1],
    "min_count": [1, 2, 5],
}


@dataclass(frozen=True)
class Trial:
    """The searched settings of one trial, and its smoothed dev score."""

    settings: dict[str, Any]
    score: float


def tune(
    model: str,
    data: Data = "starter",
    *,
    space: Mapping[str, Sequence[Any]] | None = None,
    trials: int = 10,
    out: str | Path = RUNS / "tune",
    recipe: str = "default",
    vectors: str | Path = "minilm",
    cues: str | Path | Sequence[str] | None = None,
    seed: int = 0,
    **settings: Any,
) -> list[Trial]:
    """Try random combinations of settings, and return the trials, best first.

    Args:
        space: The values to try for each setting; by default, sizes, dropouts and learning rates.
        trials: The most combinations to try.
        out: Keeps the finished trials, so that the same call resumes, or goes on to more trials.
        **settings: Settings that stay fixed. The other arguments are those of `train`.
    """
    corpus = load_corpus(data)

    def plan(chosen: Mapping[str, Any]) -> Job:
        overrides = settings | {**chosen}
        return Job.plan(
            model, corpus, overrides, recipe=recipe, cues=cues, vectors=vectors, seed=seed
        )

    base = plan({})
    choices = dict(space or {k: v for k, v in _default_space(base).items() if k not in settings})
    if not choices or not all(map(len, choices.values())):
        raise KuzError("There is nothing to search. Give values to try, as in --search k=1,3.")
    for name, values in choices.items():
        for value in values:
            plan({name: value})  # A wrong value fails now, not in an hour.

    def chosen_by(trial: Any) -> dict[str, Any]:
        return {name: values[trial.hyperparameters[name]] for name, values in choices.items()}

    keras_tuner = import_extra("keras_tuner", "tune")
    # The oracle searches over positions in the lists, so that a value can be of any type.
    positions = keras_tuner.HyperParameters()
    for name, values in choices.items():
        positions.Choice(name, list(range(len(values))))

    class Search(keras_tuner.RandomSearch):  # type: ignore[name-defined]
        def run_trial(self, trial: Any, **_: Any) -> dict[str, float]:
            log.info("Trial %d: %s", int(trial.trial_id) + 1, chosen_by(trial))
            try:
                return {"dev": dev_score(plan(chosen_by(trial)))}
            except Exception as error:  # KerasTuner would print its traceback and go on.
                raise keras_tuner.errors.FatalError from error

    search = Search(
        objective=keras_tuner.Objective("dev", "max"),
        max_trials=trials,
        seed=seed + 1,  # It takes 0 for "no seed".
        hyperparameters=positions,
        directory=out,
        project_name=f"{model}-{base.fingerprint(choices)}",
    )
    try:
        search.search(verbose=0)
    except keras_tuner.errors.FatalError as fatal:
        raise fatal.__cause__ or fatal from None
    return [Trial(chosen_by(t), t.score) for t in search.oracle.get_best_trials(trials)]


def _default_space(job: Job) -> dict[str, list[Any]]:
    candidates = dict(_CANDIDATES if job.model.neural else _BASELINE_CANDIDATES)
    candidates["learning_rate"] = _RATES.get(job.recipe.optimizer, _RATES["adam"])
    if job.model.recipe:
        candidates["learning_rate"] = [job.recipe.learning_rate * factor for factor in (0.5, 1, 2)]
    if job.settings.get("encoder") == "rnn":
        candidates["rnn_units"] = [10, 30, 100]
    else:
        candidates["filters"] = [100, 200, 300]
    if job.settings.get("source") == "external":
        candidates["attention_units"] = [50, 100, 200]
    return {name: values for name, values in candidates.items() if name in settings_of(job.model)}
