"""`kuz evaluate`."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from keras_uncertainty import Detector, evaluation
from keras_uncertainty.cli.options import (
    FRACTION,
    default_model_option,
    json_option,
    kinds_option,
    rules_option,
    test_data_option,
    threshold_option,
)
from keras_uncertainty.cli.printing import percent, print_json, print_table
from keras_uncertainty.cli.read_options import read_options
from keras_uncertainty.data import Corpus, ReadOptions, load_corpus
from keras_uncertainty.data.corpora import CORPORA
from keras_uncertainty.evaluation.curves import Curve
from keras_uncertainty.evaluation.report import (
    check_labels,
    count_kinds_of,
    labels_for,
    with_classes_of,
)
from keras_uncertainty.evaluation.scores import named_scores
from keras_uncertainty.explain.image import IMAGE_SUFFIXES
from keras_uncertainty.inference import Prediction
from keras_uncertainty.manifest import check_two_classes
from keras_uncertainty.streaming.fields import CLASS_FIELDS
from keras_uncertainty.text import MAX_TOKENS

log = logging.getLogger(__name__)

_RATIOS = ("precision", "recall", "f1")


@click.command()
@default_model_option
@test_data_option
@kinds_option
@rules_option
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
    kinds: tuple[str, ...] | None,
    rules: Path | None,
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
    corpus, [detector] = load_with_data([model], data, options, kinds, rules)
    if wanted or plot:
        check_two_classes(
            detector.manifest, "A curve of precision", "Leave out --precision, --recall and --plot."
        )
        probabilities = detector.predict_proba(example.text for example in corpus.examples)
        curve = Curve.of(labels_for(detector, corpus.examples), probabilities)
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
    is_multiclass = detector.manifest.is_multiclass
    report = named_scores(result.scores, len(detector.labels)) | {
        "threshold": None if is_multiclass else detector.threshold,
        "calibration_error": result.calibration_error,
        "unknown_word_rate": result.unknown_word_rate,
        "cue_scores": result.cue_scores and asdict(result.cue_scores),
        "mistakes": [_mistake(found, is_multiclass) for found in result.mistakes[:mistakes]],
        "average_precision": result.average_precision,
    }
    if detector.kinds:
        report["counted_kinds"] = detector.kinds
    if result.scope_scores:
        report["scope_f1"] = result.scope_scores.f1
        report["scope_scores"] = asdict(result.scope_scores)
        report["exact_scopes"] = result.exact_scopes
    if result.kinds:
        report["kinds"] = {kind: _kind_report(scores) for kind, scores in result.kinds.items()}
    if is_multiclass:
        report["classes"] = {name: asdict(scores) for name, scores in result.classes.items()}
    if as_json:
        print_json(report)
    elif is_multiclass:
        _print_classes(report)
    else:
        _print(report, detector.labels)


def _mistake(found: Prediction, is_multiclass: bool) -> dict[str, Any]:
    fields = asdict(found).items()
    return {name: value for name, value in fields if is_multiclass or name not in CLASS_FIELDS}


def _kind_report(scores: evaluation.KindScores) -> dict[str, Any]:
    """Return a kind's scores under the names that the whole report has them under."""
    return asdict(scores.sentences) | {
        "cue_scores": scores.cues and asdict(scores.cues),
        "scope_scores": scores.scopes and asdict(scores.scopes),
    }


def _rows(report: dict[str, Any], prefix: str = "") -> Iterator[list[object]]:
    yield [f"{prefix}sentences", report["positives"], *(percent(report[r]) for r in _RATIOS)]
    for title, name in (("cues", "cue_scores"), ("cues with scopes", "scope_scores")):
        if scores := report.get(name):
            yield [prefix + title, scores["cues"], *(percent(scores[r]) for r in _RATIOS)]


def _print(report: dict[str, Any], labels: tuple[str, ...]) -> None:
    counted, rows = list(report.get("counted_kinds", ())), list(_rows(report))
    for kind, scores in report.get("kinds", {}).items():
        if counted != [kind]:
            rows += _rows(scores, f"{kind}: ")
    print_table(["", labels[1], *_RATIOS], rows)
    click.echo(
        f"\n{report['sentences']:,} sentences, threshold {report['threshold']}: accuracy "
        f"{percent(report['accuracy'])}, average precision {percent(report['average_precision'])}, "
        f"calibration error {report['calibration_error']:.3f}, "
        f"unknown words {percent(report['unknown_word_rate'])}%."
    )
    if counted:
        click.echo(f"Kinds that count: {', '.join(counted)}.")
    if report.get("exact_scopes") is not None:
        click.echo(f"Given their cues, {percent(report['exact_scopes'])}% of the scopes are exact.")
    if report["mistakes"]:
        click.echo()
        print_table(
            ["labelled", "probability", "worst mistakes"],
            (
                [labels[1 - m["label"]], f"{m['probability']:.3f}", m["text"]]
                for m in report["mistakes"]
            ),
        )


def _print_classes(report: dict[str, Any]) -> None:
    rows = [*report["classes"].items(), ("mean", report)]
    print_table(
        ["class", "sentences", *_RATIOS],
        ([name, row["positives"], *(percent(row[r]) for r in _RATIOS)] for name, row in rows),
    )
    click.echo(
        f"\n{report['sentences']:,} sentences: accuracy {percent(report['accuracy'])}, macro F1 "
        f"{percent(report['macro_f1'])}, calibration error {report['calibration_error']:.3f}, "
        f"unknown words {percent(report['unknown_word_rate'])}%."
    )
    if mistakes := report["mistakes"]:
        click.echo()
        print_table(
            ["predicted", "probability", "worst mistakes"],
            ([m["label_name"], f"{m['probability']:.3f}", m["text"]] for m in mistakes),
        )


def load_with_data(
    models: Sequence[str | None],
    data: str,
    options: ReadOptions,
    kinds: Sequence[str] | None = None,
    rules: Path | None = None,
) -> tuple[Corpus, list[Detector]]:
    """Load a test set, and models that agree with it on the classes.

    Unless `kinds` are given, a model counts those that the data's labels do, if it reports them.
    """
    detectors = [Detector.load(model, kinds=kinds, rules=rules) for model in models]
    corpus = load_corpus(data, "test", with_classes_of(detectors[0].manifest, options))
    for model, detector in zip(models, detectors, strict=True):
        check_labels(model or "the default model", detector, corpus.labels)
        if kinds is None:
            count_kinds_of(corpus, detector)
    return corpus, detectors
