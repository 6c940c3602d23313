"""Compares the separated sum with the literal one, and rewrites the table in docs/performance.md.

Usage: python benchmarks/external_attention.py WIKI_MODEL_FOLDER
"""

import time
from pathlib import Path
from typing import Any

import click
import keras
import numpy as np
from publishing import save_results, update_page

from keras_uncertainty import Detector
from keras_uncertainty.data import load_corpus
from keras_uncertainty.text import Vocabulary
from keras_uncertainty.zoo import create_model
from keras_uncertainty.zoo.experiments.tables import markdown_table
from keras_uncertainty.zoo.training.batches import Epoch

METHODS = ("separated", "literal")
#: This many batches are timed, evenly spread over an epoch's batch lengths.
BATCHES = 10
ROUNDS = 3
COMPARED_SENTENCES = 400


def with_method(detector: Detector, method: str) -> keras.Model:
    """Return a copy of the trained model that sums by `method`."""
    trained, manifest = detector.keras_model, detector.manifest
    assert trained
    vocabulary = Vocabulary(detector.vocabulary.words, trained.get_layer("words").get_weights()[0])
    cues = trained.get_layer("attention").cue_vectors
    settings = manifest.settings | {"method": method}
    model = create_model(manifest.model, vocabulary, cue_vectors=cues, **settings)
    model.set_weights(trained.get_weights())
    model.compile(keras.optimizers.Adam(1e-6), "binary_crossentropy")
    return model


class Repeated(keras.utils.PyDataset):
    def __init__(self, batches: list[Any], times: int) -> None:
        super().__init__()
        self._batches = [(ids, labels) for ids, (labels,) in batches] * times

    def __len__(self) -> int:
        return len(self._batches)

    def __getitem__(self, index: int) -> Any:
        return self._batches[index]


def step_ms(model: keras.Model, batches: Repeated) -> float:
    """Return the mean time of a step in `model.fit`."""
    start = time.perf_counter()
    model.fit(batches, shuffle=False, verbose=0)
    return 1e3 * (time.perf_counter() - start) / len(batches)


@click.command(help=__doc__)
@click.argument("folder", type=Path)
def main(folder: Path) -> None:
    detector = Detector.load(folder)
    models = {method: with_method(detector, method) for method in METHODS}

    test = load_corpus("wiki", "test").examples
    rows = np.random.default_rng(0).choice(len(test), COMPARED_SENTENCES, replace=False)
    ids = detector.vocabulary.encode(sorted((test[row].text for row in rows), key=len))
    chunks = [chunk[:, chunk.any(axis=0)] for chunk in np.split(ids, len(ids) // 4)]
    separated, literal = (np.concatenate([m(chunk) for chunk in chunks]) for m in models.values())
    difference = float(np.abs(separated - literal).max())

    train = load_corpus("wiki").examples
    sentences = [detector.vocabulary.ids(example.text) for example in train]
    epoch = Epoch(sentences, [[example.label for example in train]], batch_size=32, seed=[0])
    batches = sorted((epoch[index] for index in range(len(epoch))), key=lambda b: b[0].size)
    timed = [batches[int((n + 0.5) / BATCHES * len(batches))] for n in range(BATCHES)]
    # The fast method repeats the batches, so that the start of a fit weighs little in either.
    data = {"separated": Repeated(timed, 10), "literal": Repeated(timed, 1)}
    rounds = [[step_ms(models[m], data[m]) for m in METHODS] for _ in range(1 + ROUNDS)]
    fast, slow = np.median(rounds[1:], axis=0).tolist()

    results = {"separated_ms": fast, "literal_ms": slow, "largest_difference": difference}
    save_results("external_attention", results)
    table = markdown_table(
        ["Separated", "Literal", "Ratio", f"Largest gap in probability, {len(rows)} sentences"],
        [[f"{fast:.1f} ms", f"{slow:.0f} ms", f"{slow / fast:.1f}×", f"{difference:.0e}"]],
    )
    update_page("external_attention", "docs/performance.md", table)


if __name__ == "__main__":
    main()
