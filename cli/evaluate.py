"""`kuz evaluate`."""

import logging
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from keras_uncertainty import Detector, evaluation
from keras_uncertainty.cli.options import (
    FRACTION,
    default_model_option,
    json_option,
    test_data_option,
    threshold_option,
)
from keras_uncertainty.cli.printing import percent, print_json, print_table
from keras_uncertainty.cli.read_options import read_options
from keras_uncertainty.data import Corpus, ReadOptions, load_corpus
from keras_uncertainty.data.corpora import CORPORA
from keras_uncertainty.evaluation.curves import Curve
from keras_uncertainty.evaluation.report import check_labels
from keras_uncertainty.explain.image import IMAGE_SUFFIXES
from keras_uncertainty.text import MAX_TOKENS

log = logging.getLogger(__name__)


@click.command()
@default_model_option
@test_data_option
@threshold_option
@click.option("--precision", type=FRACTION, help="Find the threshold that gives this precision.")
@click.option("--recall", type=FRACTION, help="Find the threshold that gives this recall.")
@click.option("--mistakes", type=click.IntRange(0), default=5, metavar="N", help="List the worst.")
@click.option("--plot", type=Path, metavar="IMAGE.png", help="Draw precision against recall.")
@read_options
@json_option
def evaluate(
    model: str | None,
    data: str,
    threshold: float | None,
    precision: float | None,
    recall: float | None,
    mistakes: int,
    plot: Path | None,
    options: ReadOptions,
    as_json: bool,
) -> None:
    """Score a model on labelled sentences."""
    wanted = precision is not None or recall is not None
    if wanted and threshold is not None:
        raise click.UsageError("--precision and --recall find a threshold. Leave out --threshold.")
    if plot and plot.suffix.lower() not in IMAGE_SUFFIXES:
        raise click.UsageError(f"Cannot tell the format of {plot}. Name it .png, .svg or .pdf.")
    corpus = load_corpus(data, "test", options)
    detector = load_for(model, corpus)
    if wanted or plot:
        probabilities = detector.predict_proba(example.text for example in corpus.examples)
        curve = Curve.of([example.label for example in corpus.examples], probabilities)
    if wanted:
        threshold = curve.threshold_for(precision or 0, recall or 0)
        if data in CORPORA:
            log.warning("This threshold is fitted to the test split: its scores are no fair test.")
    if threshold is not None:
        detector.threshold = threshold

    result = evaluation.evaluate(detector, corpus.examples)
    if result.truncated:
        log.info("%d sentences were scored on their first %d tokens.", result.truncated, MAX_TOKENS)
    if plot:
        curve.save_plot(plot, result.scores)
        log.info("Wrote %s.", plot)
    report = asdict(result.scores) | {
        "threshold": detector.threshold,
        "calibration_error": result.calibration_error,
        "unknown_word_rate": result.unknown_word_rate,
        "cue_scores": result.cue_scores and asdict(result.cue_scores),
        "mistakes": list(map(asdict, result.mistakes[:mistakes])),
    }
    if as_json:
        print_json(report)
    else:
        _print(report, detector.labels)


def _print(report: dict[str, Any], labels: tuple[str, str]) -> None:
    ratios = ("precision", "recall", "f1")
    rows = [["sentences", report["positives"], *(percent(report[name]) for name in ratios)]]
    if cues := report["cue_scores"]:
        rows.append(["cues", cues["cues"], *(percent(cues[name]) for name in ratios)])
    print_table(["", labels[1], *ratios], rows)
    click.echo(
        f"\n{report['sentences']:,} sentences, threshold {report['threshold']}: accuracy "
        f"{percent(report['accuracy'])}, calibration error {report['calibration_error']:.3f}, "
        f"unknown words {percent(report['unknown_word_rate'])}%."
    )
    if report["mistakes"]:
        click.echo()
        print_table(
            ["labelled", "probability", "worst mistakes"],
            (
                [labels[1 - m["label"]], f"{m['probability']:.3f}", m["text"]]
                for m in report["mistakes"]
            ),
        )


def load_for(model: str | None, corpus: Corpus) -> Detector:
    """Load a model, which must agree with the corpus on what class 1 is."""
    detector = Detector.load(model)
    check_labels(model or "the default model", detector, corpus.labels)
    return detector
