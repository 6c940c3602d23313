"""`kuz audit`."""

import logging
from dataclasses import asdict
from pathlib import Path

import click

from keras_uncertainty import Detector
from keras_uncertainty.atomic import write_text
from keras_uncertainty.cli.options import json_option, seed_option
from keras_uncertainty.cli.printing import print_json
from keras_uncertainty.cli.read_options import read_options
from keras_uncertainty.data import ReadOptions, load_corpus
from keras_uncertainty.data.corpora import CORPORA

log = logging.getLogger(__name__)


@click.command()
@click.option("--model", required=True, metavar="DIR", help="A model folder.")
@click.option(
    "--data",
    required=True,
    metavar="NAME|FILE",
    help="A corpus, or labelled sentences that the model has not seen.",
)
@click.option("--out", type=Path, default="audit.html", metavar="PAGE.html", help="The report.")
@seed_option
@read_options
@json_option
def audit(model: str, data: str, out: Path, seed: int, options: ReadOptions, as_json: bool) -> None:
    """Test whether a model's attention can be trusted as an explanation."""
    if out.suffix.lower() not in (".html", ".htm"):
        raise click.UsageError(f"The report is a page, so --out must end in .html, unlike {out}.")
    corpus = data if data in CORPORA else load_corpus(data, "train", options)
    detector = Detector.load(model)

    from keras_uncertainty.zoo import audit as auditing

    result = auditing.audit(detector, corpus, seed=seed)
    write_text(out, auditing.render_report(result))
    if as_json:
        print_json({"verdict": result.verdict} | asdict(result))
    else:
        for finding in result.findings.values():
            click.echo(f"{click.style(finding.question, bold=True)}\n  {finding.answer}")
        click.echo(f"\n{result.verdict}")
    log.info("Wrote %s.", out)
