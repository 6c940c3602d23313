"""`kuz compare`."""

from dataclasses import asdict

import click

from keras_uncertainty import evaluation
from keras_uncertainty.cli.evaluate import load_for
from keras_uncertainty.cli.options import json_option, seed_option, test_data_option
from keras_uncertainty.cli.printing import percent, print_json, print_table
from keras_uncertainty.cli.read_options import read_options
from keras_uncertainty.data import ReadOptions, load_corpus


@click.command()
@click.argument("models", nargs=-1, metavar="[M M]")
@click.option("--model", "named", multiple=True, metavar="M", help="The same as an argument.")
@test_data_option
@click.option(
    "--metric", type=click.Choice(["f1", "accuracy"]), help="By default, the corpus's own."
)
@click.option("--rounds", type=click.IntRange(1, 1_000_000), default=10_000, metavar="N")
@seed_option
@read_options
@json_option
def compare(
    models: tuple[str, ...],
    named: tuple[str, ...],
    data: str,
    metric: str | None,
    rounds: int,
    seed: int,
    options: ReadOptions,
    as_json: bool,
) -> None:
    """Test whether two models' scores differ by more than chance."""
    models += named
    if len(models) != 2:
        raise click.UsageError(f"Give two models, not {len(models)}.")
    corpus = load_corpus(data, "test", options)
    texts = [example.text for example in corpus.examples]
    result = evaluation.compare(
        [example.label for example in corpus.examples],
        *([p.label for p in load_for(model, corpus).predict(texts)] for model in models),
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
