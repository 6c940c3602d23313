"""`kuz export`."""

import os
import sys
from pathlib import Path

import click

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.cli.options import kinds_option, model_option
from keras_uncertainty.cli.read_options import read_options
from keras_uncertainty.data import Corpus, ReadOptions, load_corpus
from keras_uncertainty.evaluation import score
from keras_uncertainty.evaluation.report import check_labels, labels_for, with_classes_of


@click.command()
@model_option
@kinds_option
@click.option(
    "--format", type=click.Choice(["savedmodel", "tflite", "onnx", "numpy"]), required=True
)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    required=True,
    help="The folder to write. A SavedModel becomes its next numbered version.",
)
@click.option(
    "--quantize", type=click.Choice(["int8", "float16"]), help="Shrink TFLite or NumPy weights."
)
@click.option(
    "--fold-convolution/--no-fold-convolution",
    default=True,
    help="Store the convolution as tables, which is faster but larger. On by default.",
)
@click.option("--overwrite", is_flag=True, help="Replace an earlier export of this format.")
@click.option("--data", metavar="NAME|FILE", help="Report the change in F1 on this test set.")
@read_options
def export(
    model: str,
    kinds: tuple[str, ...] | None,
    format: str,
    out: Path,
    quantize: str | None,
    fold_convolution: bool,
    overwrite: bool,
    data: str | None,
    options: ReadOptions,
) -> None:
    """Export a model for TF Serving, TFLite, ONNX or NumPy, and check it against Keras."""
    if quantize and format in ("savedmodel", "onnx"):
        raise KuzError("--quantize is for TFLite and NumPy. Leave it out, or use --format tflite.")
    if overwrite and format == "savedmodel":
        raise KuzError("A SavedModel takes the next version number. Leave out --overwrite.")
    if "keras" not in sys.modules:  # Whatever trained the model, it is exported from a CPU.
        os.environ.update(KERAS_BACKEND="tensorflow", CUDA_VISIBLE_DEVICES="-1")
    detector = Detector.load(model, kinds=kinds)
    corpus = None
    if data:
        corpus = load_corpus(data, "test", with_classes_of(detector.manifest, options))
        check_labels(model, detector, corpus.labels)

    from keras_uncertainty.export import export_numpy, export_onnx, export_savedmodel, export_tflite

    if format == "savedmodel":
        report = export_savedmodel(detector, out, fold_convolution=fold_convolution)
    elif format == "onnx":
        report = export_onnx(detector, out, fold_convolution=fold_convolution, overwrite=overwrite)
    elif format == "numpy":
        report = export_numpy(detector, out, quantize=quantize, overwrite=overwrite)
    else:
        report = export_tflite(
            detector, out, quantize=quantize, fold_convolution=fold_convolution, overwrite=overwrite
        )
    ties = f", apart from {report.near_ties} with a k-max near tie" if report.near_ties else ""
    click.echo(f"Wrote {report.path} ({report.size / 1e6:.1f} MB).")
    click.echo(f"Within {report.difference:.1e} of Keras on the probe sentences{ties}.")
    if corpus:
        before, after = _f1(detector, corpus), _f1(Detector.load(report.path), corpus)
        click.echo(f"F1 on {corpus.name}: {before:.2f} to {after:.2f} ({after - before:+.2f}).")


def _f1(detector: Detector, corpus: Corpus) -> float:
    found = [prediction.label for prediction in detector.predict(e.text for e in corpus.examples)]
    return 100 * score(labels_for(detector, corpus.examples), found, len(corpus.labels)).f1
