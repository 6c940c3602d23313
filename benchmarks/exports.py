"""Measures a model's exports on the wiki test split, and rewrites the tables in docs/exports.md.

Usage: python benchmarks/exports.py MODEL_FOLDER
"""

import os
import platform
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import click
import keras
import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter
from publishing import save_results, update_page
from timing import rates, seconds

from keras_uncertainty import Detector
from keras_uncertainty.data import Example, load_corpus
from keras_uncertainty.evaluation import score
from keras_uncertainty.export import export_onnx, export_savedmodel, export_tflite
from keras_uncertainty.export.report import model_size
from keras_uncertainty.inference.runner import BATCH_TOKENS, IdRunner, id_batch, length_batches
from keras_uncertainty.layers import ExternalAttention
from keras_uncertainty.zoo import create_model
from keras_uncertainty.zoo.experiments.tables import markdown_table

ROUNDS = 3
SINGLE_SENTENCES = 500
FEW_CUES = 10
LIBRARIES = ("keras", "tensorflow", "onnxruntime", "ai-edge-litert")
EXPORTS: dict[str, Callable[..., Any]] = {
    "SavedModel": export_savedmodel,
    "ONNX": export_onnx,
    "TFLite": export_tflite,
    "TFLite float16": partial(export_tflite, quantize="float16"),
    "TFLite int8": partial(export_tflite, quantize="int8"),
    "TFLite int8, convolution not folded": partial(
        export_tflite, quantize="int8", fold_convolution=False
    ),
}


def measure_formats(folders: Mapping[str, Path], examples: Sequence[Example]) -> dict[str, Any]:
    """Measure each format through `Detector`, from raw text. The first is the reference."""
    texts, labels = [e.text for e in examples], [e.label for e in examples]
    singles = np.random.default_rng(0).choice(len(texts), SINGLE_SENTENCES)
    rows, reference = {}, None
    for name, folder in folders.items():
        detector = Detector.load(folder)
        found = detector.predict_proba(texts)
        reference = found if reference is None else reference
        whole = [seconds(partial(detector.predict_proba, texts)) for _ in range(ROUNDS)]
        latencies = [seconds(partial(detector.predict, [texts[i]])) for i in singles]
        rows[name] = {
            "megabytes": model_size(folder) / 1e6,
            "median_ms": 1e3 * np.median(latencies),
            "p99_ms": 1e3 * np.percentile(latencies, 99),
            "sentences_a_second": len(texts) / np.median(whole),
            "f1": score(labels, (found >= detector.threshold).astype(int)).f1,
            "beyond_1e-4": int((abs(found - reference) > 1e-4).sum()),
        }
    return rows


def race(detector: Detector, folders: Mapping[str, Path], texts: list[str]) -> dict[str, float]:
    """Time `model.predict` and the bare exports on the same batches."""
    ids = list(map(detector.vocabulary.ids, texts))
    batches = list(length_batches(list(map(len, ids))))
    id_batches = [id_batch([ids[i] for i in batch]) for batch in batches]
    text_batches = [tf.constant([texts[i] for i in batch]) for batch in batches]

    def job(folder: Path) -> Callable[[], Any]:
        if (folder / "model.tflite").exists():
            run = Interpreter(str(folder / "model.tflite")).get_signature_runner()
            return lambda: [run(ids=batch) for batch in id_batches]
        if (folder / "model.onnx").exists():
            runner = cast(IdRunner, Detector.load(folder).runner)
            return lambda: [runner.run_ids(batch, explain=False) for batch in id_batches]
        loaded = tf.saved_model.load(str(folder))
        return lambda: [loaded.signatures["serving_default"](text=text) for text in text_batches]

    # A Python generator would make TensorFlow retune malloc, which slows large tensors down.
    dataset = tf.data.Dataset.from_tensor_slices(tf.ragged.stack(id_batches))
    dataset = dataset.map(lambda batch: batch.to_tensor()).cache()
    predict = partial(network(detector).predict, dataset, verbose=0)
    jobs = {name: job(folder) for name, folder in folders.items()}
    return rates({"`model.predict`, from ids": predict, **jobs}, len(texts))


def network(detector: Detector) -> keras.Model:
    layers = detector.keras_model.layers if detector.keras_model else []
    if not any(isinstance(layer, ExternalAttention) for layer in layers):
        raise click.UsageError("Give the folder of a CNN with external attention.")
    return detector.keras_model


def with_few_cues(detector: Detector) -> Detector:
    """Return an untrained model of the same sizes, with only the first few cues."""
    model, manifest = network(detector), detector.manifest
    vectors = model.get_layer("words").embeddings.numpy()
    cues = model.get_layer("attention").cue_vectors.numpy()[:FEW_CUES]
    vocabulary = detector.vocabulary.with_vectors(vectors)
    twin = create_model(manifest.model, vocabulary, cue_vectors=cues, **manifest.settings)
    return Detector.from_model(twin, vocabulary)


def measure(folder: Path, scratch: Path) -> dict[str, Any]:
    detector, examples = Detector.load(folder), load_corpus("wiki", "test").examples
    few_cues = export_savedmodel(with_few_cues(detector), scratch / "few").path
    folders = {name: export(detector, scratch / name).path for name, export in EXPORTS.items()}
    cues = network(detector).get_layer("attention").cue_vectors.shape[0]
    racers = {
        f"SavedModel, from text, {cues:,} cues": folders["SavedModel"],
        f"SavedModel, from text, {FEW_CUES} cues": few_cues,
        "ONNX, from ids": folders["ONNX"],
        "TFLite, from ids": folders["TFLite"],
    }
    libraries = (f"{name} {version(name)}" for name in LIBRARIES)
    return {
        "model": detector.manifest.model,
        "words": len(detector.vocabulary),
        "sentences": len(examples),
        "machine": f"{os.cpu_count()} {platform.machine()} cores, {', '.join(libraries)}",
        "same_batches": race(detector, racers, [example.text for example in examples]),
        "formats": measure_formats({"Model folder": folder, **folders}, examples),
    }


def markdown(results: Mapping[str, Any]) -> str:
    formats = markdown_table(
        [
            "Format",
            "MB",
            "Median ms",
            "99th percentile ms",
            "Sentences/s",
            "F1",
            "Sentences beyond 1e-4",
        ],
        (
            [
                name,
                f"{row['megabytes']:.1f}",
                f"{row['median_ms']:.2f}",
                f"{row['p99_ms']:.2f}",
                f"{row['sentences_a_second']:,.0f}",
                f"{100 * row['f1']:.2f}",
                f"{row['beyond_1e-4']:,}",
            ]
            for name, row in results["formats"].items()
        ),
    )
    paths = results["same_batches"]
    baseline = next(iter(paths.values()))
    same_batches = markdown_table(
        ["Path", "Sentences/s", "Against `model.predict`"],
        ([name, f"{rate:,.0f}", f"{rate / baseline:.1f}×"] for name, rate in paths.items()),
    )
    return (
        f"`{results['model']}` with {results['words']:,} words, on the {results['sentences']:,} "
        f"sentences of the wiki test split.\nMachine: {results['machine']}. ONNX Runtime and "
        "LiteRT run on one thread.\n\n"
        "Through `Detector`, from raw text; the latencies are for one sentence:\n\n"
        f"{formats}\nWithout `Detector`, on the same batches of up to {BATCH_TOKENS:,} tokens:"
        f"\n\n{same_batches}"
    )


@click.command(help=__doc__.partition("\n")[0])
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
def main(folder: Path) -> None:
    with TemporaryDirectory() as scratch:
        results = measure(folder, Path(scratch))
    save_results("exports", results)
    update_page("exports", "docs/exports.md", markdown(results))


if __name__ == "__main__":
    main()
