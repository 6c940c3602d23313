"""Stores a tiny model in each format, for a new format version. A folder that exists stays."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import keras
import numpy as np

from keras_uncertainty import Detector
from keras_uncertainty.data import Corpus, Example
from keras_uncertainty.evaluation import calibrate
from keras_uncertainty.export import export_numpy, export_onnx, export_savedmodel, export_tflite
from keras_uncertainty.manifest import FORMAT_VERSION, Manifest
from keras_uncertainty.zoo import train
from tests.checkpoints import save_checkpoint
from tests.conftest import marked
from tests.layers import batch
from tests.layers.cases import CASES
from tests.layers.checks import randomise

TEXTS = [
    "Ana MAY be here.",
    "",
    "It is -LRB-café-RRB-.",
    "It might be, and may not be.",
    "Bob isn’t here!",
]


def store_models(folder):
    examples = [
        Example(f"{who} {verb} {where}.", int(hedged), ((4, 4 + len(verb)),) * hedged)
        for who in ("Ana", "Bob", "Eve")
        for verb, hedged in (("may", True), ("might", True), ("is", False), ("was", False))
        for where in ("here", "there", "away")
    ]
    small = {"vectors": "word2vec", "refit": False, "epochs": 10}
    paper = {"filters": 3, "attention_units": 3, "hidden_units": 3, "rnn_units": 2} | small
    tagger = {"units": 3, "members": 2, "learning_rate": 0.03} | small
    models = {"cnn_ext_word_perpos": paper, "rnn_int_hidden": paper, "cue_tagger": tagger}
    for name in (*models, "svm_cues", "crf_cues", "hmm_cues"):
        train(name, Corpus(examples), out=folder / name, **models.get(name, {}))
    train(
        "cue_tagger",
        Corpus([replace(e, domain=e.text[:3]) for e in examples]),
        out=folder / "domain_tagger",
        domains=("Ana", "Bob"),
        **tagger,
    )

    forms = ("[{p may} be here]", "[{b thinks} so]", "[{n isn't} here]", "is here", "was away")
    lines = [f"{who} {form}{end}" for who in ("Ana", "Bob", "It") for form in forms for end in ".!"]
    kinds = Corpus([marked(line, ("possibility", "belief"), ("negation",)) for line in lines])
    scopes = {"scope_units": 3, "scope_dilations": (1,), "skip_words": True, "batch_size": 4}
    train("cue_tagger", kinds, out=folder / "kinds_tagger", **tagger | scopes)
    with TemporaryDirectory() as checkpoint:
        save_checkpoint("roberta", checkpoint)
        settings = {"checkpoint": checkpoint, "learning_rate": 0.01, "refit": False}
        train("transformer", kinds, out=folder / "transformer", **settings)
    manifest = Manifest.load(folder / "transformer")  # It would hold a temporary path.
    replace(manifest, settings=manifest.settings | {"checkpoint": "tiny"}).save(
        folder / "transformer"
    )
    calibrate(folder / "svm_cues", Corpus(examples), folder / "calibrated")
    for export in (export_numpy, export_onnx, export_savedmodel, export_tflite):
        export(Detector.load(folder / "kinds_tagger"), folder / export.__name__)
    three = Corpus(
        [replace(e, label=n // 3 % 4 % 3) for n, e in enumerate(examples)], labels=(*"abc",)
    )
    train("cnn_ext_match", three, out=folder / "three_classes", **paper)
    train("svm_cues", three, out=folder / "three_classes_svm")
    found = {p.name: list(map(asdict, Detector.load(p).predict(TEXTS))) for p in folder.iterdir()}
    (folder / "predictions.json").write_text(json.dumps(found, indent=1))


def store_layers(folder):
    ids = batch.placeholders()
    inputs, outputs = batch.embed(batch.embeddings(), ids), []
    for case in CASES.values():
        layer = case.make()
        outputs += keras.tree.flatten(case.call(layer, inputs))
        randomise(layer)
    model = keras.Model(ids, outputs)
    model.save(folder / "layers.keras")
    np.savez_compressed(folder / "layer_inputs.npz", *batch.IDS)
    np.savez_compressed(folder / "layer_outputs.npz", *model(list(batch.IDS)))


if __name__ == "__main__":
    version = Path(__file__).with_name(str(FORMAT_VERSION))
    version.mkdir()
    store_models(version)
    store_layers(version)
