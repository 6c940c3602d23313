"""`kuz compare`."""

from dataclasses import asdict
from pathlib import Path

import click

from keras_uncertainty import evaluation
from keras_uncertainty.cli.evaluate import load_with_data
from keras_uncertainty.cli.options import (
    json_option,
    kinds_option,
    rules_option,
    seed_option,
    test_data_option,
)
from keras_uncertainty.cli.printing import percent, print_json, print_table
from keras_uncertainty.cli.read_options import read_options
from keras_uncertainty.data import ReadOptions
from keras_uncertainty.evaluation.report import labels_for
from keras_uncertainty.evaluation.scores import METRICS


@click.command()
@click.argument("models", nargs=-1, metavar="[M M]")
@click.option("--model", "named", multiple=True, metavar="M", help="The same as an argument.")
@test_data_option
@click.option("--metric", type=click.Choice(METRICS), help="By default, the corpus's own.")
@click.option("--rounds", type=click.IntRange(1, 1_000_000), default=10_000, metavar="N")
@kinds_option
@rules_option
@seed_option
@read_options
@json_option
def compare(
    models: tuple[str, ...],
    named: tuple[str, ...],
    data: str,
    metric: str | None,
    rounds: int,
    kinds: tuple[str, ...] | None,
    rules: Path | None,
    seed: int,
    options: ReadOptions,
    as_json: bool,
) -> None:
    """Test whether two models' scores differ by more than chance."""
    models += named
    if len(models) != 2:
        raise click.UsageError(f"Give two models, not {len(models)}.")
    corpus, detectors = load_with_data(models, data, options, kinds, rules)
    if metric == "f1" and len(corpus.labels) > 2:
        metric = "macro_f1"
    texts = [example.text for example in corpus.examples]
    own_labels = [example.label for example in corpus.examples]
    result = evaluation.compare(
        labels_for(detectors[0], corpus.examples) if kinds else own_labels,
        *([p.label for p in detector.predict(texts)] for detector in detectors),
        metric=metric or corpus.metric,
        rounds=rounds,
        seed=seed,
    )
    if as_json:
        print_json({"models": models} | asdict(result))
        return
    scores = map(percent, (result.first, result.second))
    print_table(["model", result.metric], zip(models, scores, strict=True))
    low, high = map(percent, result.interval)
    verdict = "significant" if result.p_value < 0.05 else "not significant"
    click.echo(
        f"\nDifference {percent(result.difference)}, 95% bootstrap interval {low} to {high}."
    )
    click.echo(f"Randomisation test: p = {result.p_value:.4f}, {verdict} at 0.05.")
