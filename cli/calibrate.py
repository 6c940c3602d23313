"""`kuz calibrate`."""

import shlex
from pathlib import Path

import click

from keras_uncertainty import Detector, evaluation
from keras_uncertainty.cli.options import default_model_option, kinds_option
from keras_uncertainty.cli.printing import percent, print_table
from keras_uncertainty.cli.read_options import read_options
from keras_uncertainty.data import ReadOptions, load_corpus


@click.command()
@default_model_option
@click.option("--data", required=True, metavar="PATH", help="A few hundred labelled sentences.")
@click.option("--out", type=Path, required=True, metavar="DIR", help="The folder to write.")
@kinds_option
@click.option("--overwrite", is_flag=True, help="Replace a model that is at --out.")
@read_options
def calibrate(
    model: str | None,
    data: str,
    out: Path,
    kinds: tuple[str, ...] | None,
    overwrite: bool,
    options: ReadOptions,
) -> None:
    """Write a copy of a model whose threshold and probabilities fit your own labels."""
    corpus = load_corpus(data, "train", options)
    original = Detector.load(model)
    copy = Detector.load(evaluation.calibrate(model, corpus, out, kinds=kinds, overwrite=overwrite))
    original.kinds = copy.kinds

    rows = []
    for name, detector in (("before", original), ("after", copy)):
        result = evaluation.evaluate(detector, corpus.examples)
        ratios = map(percent, (result.scores.precision, result.scores.recall, result.scores.f1))
        rows.append([name, f"{detector.threshold:.2f}", *ratios, f"{result.calibration_error:.3f}"])
    print_table(["", "threshold", "precision", "recall", "f1", "calibration error"], rows)
    click.echo(
        f"\nThese are scores on the {len(corpus.examples):,} sentences that it was fitted to, so "
        f"new text will gain less. Wrote {out}. Next:"
    )
    click.echo(f'  kuz predict --model {shlex.quote(str(out))} --text "X may be Basque."')
