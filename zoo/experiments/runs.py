"""Planning the runs, and doing them side by side."""

import base64
import logging
import multiprocessing
import signal
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from keras_uncertainty import Detector
from keras_uncertainty.cores import use_one_thread
from keras_uncertainty.data import load_corpus
from keras_uncertainty.evaluation import score
from keras_uncertainty.progress import progress_bar
from keras_uncertainty.text.vocabulary import UNKNOWN_ID
from keras_uncertainty.zoo import train
from keras_uncertainty.zoo.experiments.paper import CONTROL, FIGURE_MODELS, SEEDED, TABLES
from keras_uncertainty.zoo.models.registry import get_model
from keras_uncertainty.zoo.training.job import settings_of

log = logging.getLogger(__name__)

Outcome = dict[str, Any]


@dataclass(frozen=True)
class Run:
    """One training and its test."""

    corpus: str
    model: str
    recipe: str
    seed: int

    @property
    def name(self) -> str:
        return f"{self.corpus}-{self.model}-{self.recipe}-{self.seed}"


def plan_runs(
    seeds: int,
    corpora: Collection[str] = (),
    models: Collection[str] = (),
    recipes: Collection[str] = (),
) -> list[Run]:
    """Return the runs behind the tables, first seeds first. An empty filter lets all pass."""
    runs = {
        Run(corpus, model, table.recipe, seed): None
        for seed in range(seeds)
        for table in TABLES
        for model in table.models
        for corpus in table.corpora
        if seed == 0 or (model in SEEDED and table.recipe == "default")
    }
    return [
        run
        for run in runs
        if all(
            not wanted or value in wanted
            for value, wanted in ((run.corpus, corpora), (run.model, models), (run.recipe, recipes))
        )
    ]


def do_runs(
    runs: Sequence[Run], folder: Path, jobs: int, arguments: Mapping[str, Any]
) -> Iterator[Outcome]:
    """Do the runs, `jobs` at a time, and yield each one's outcome as it ends."""
    # TensorFlow never frees a traced graph, so a worker retires after a few runs.
    context = multiprocessing.get_context("spawn")
    pool = context.Pool(max(min(jobs, len(runs)), 1), _start_worker, maxtasksperchild=6)
    with pool, progress_bar() as bar:
        outcomes = pool.imap_unordered(partial(_do_run, folder=folder, arguments=arguments), runs)
        for outcome in bar.track(outcomes, len(runs), description="Runs"):
            metric, name = outcome["metric"], run_of(outcome).name
            value = f"{outcome['test'][metric]:.2%}"
            log.info("%s: test %s %s, trained in %d s.", name, metric, value, outcome["seconds"])
            yield outcome


def run_of(outcome: Outcome) -> Run:
    return Run(*(outcome[field.name] for field in fields(Run)))


def predictions_of(outcome: Outcome) -> np.ndarray:
    """Return the predicted label of each test sentence, which an outcome keeps as bits."""
    packed = np.frombuffer(base64.b64decode(outcome["predictions"]), np.uint8)
    return np.unpackbits(packed, count=outcome["test"]["sentences"])


def _start_worker() -> None:
    """Runs side by side are faster than threads, and the results do not depend on the cores."""
    use_one_thread()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C the parent ends its workers.


def _do_run(run: Run, folder: Path, arguments: Mapping[str, Any]) -> Outcome:
    model, control = ("cnn_ext_word", True) if run.model == CONTROL else (run.model, False)
    takes = {"vectors", *settings_of(get_model(model))}
    settings = {name: value for name, value in arguments.items() if name in takes}
    settings |= {"random_cues": True} if control else {}
    start = time.monotonic()
    path = train(
        model,
        run.corpus,
        out=folder / run.name,
        recipe=run.recipe,
        seed=run.seed,
        overwrite=True,
        **settings,
    )
    seconds = time.monotonic() - start

    detector, test = Detector.load(path), load_corpus(run.corpus, "test")
    texts = [example.text for example in test.examples]
    ids = [detector.vocabulary.ids(text) for text in texts]
    labels = [example.label for example in test.examples]
    predictions = [prediction.label for prediction in detector.predict(texts)]
    outcome = asdict(run) | {
        "metric": test.metric,
        "test": asdict(score(labels, predictions)),
        "dev": detector.manifest.dev[test.metric],
        "best_epoch": detector.manifest.training.get("best_epoch"),
        "threshold": detector.threshold,
        "seconds": round(seconds),
        "predictions": base64.b64encode(np.packbits(predictions).data).decode(),
    }
    if run.corpus == "wiki" and run.model in FIGURE_MODELS:
        outcome["by_length"] = _curve([len(row) // 10 * 10 for row in ids], labels, predictions)
        outcome["by_unknown"] = _curve([row.count(UNKNOWN_ID) for row in ids], labels, predictions)
    return outcome


def _curve(bins: list[int], labels: list[int], predictions: list[int]) -> dict[int, float]:
    """Return the F1 of each bin that has at least ten positives."""
    rows = np.array([bins, labels, predictions])
    scores = {key: score(*rows[1:, rows[0] == key]) for key in sorted(set(bins))}
    return {key: round(s.f1, 4) for key, s in scores.items() if s.positives >= 10}
