"""`kuz lexicon`."""

from pathlib import Path

import click

from keras_uncertainty import Detector
from keras_uncertainty.escaping import printable
from keras_uncertainty.zoo.models.lexicons import lexicon_of, replace_cues


@click.command()
@click.option("--model", required=True, metavar="DIR", help="A cnn_ext_match model.")
@click.option("--cues", type=Path, metavar="FILE", help="The new lexicon, one phrase a line.")
@click.option("--out", type=Path, metavar="DIR", help="The folder for the copy that has it.")
@click.option("--overwrite", is_flag=True, help="Replace a model that is at --out.")
def lexicon(model: str, cues: Path | None, out: Path | None, overwrite: bool) -> None:
    """Print the cues that a model matches words with, or replace them without training."""
    if cues and out:
        replace_cues(model, cues, out, overwrite=overwrite)
        click.echo(f"Wrote {out}. Its threshold is the old one: check it with kuz evaluate.")
    elif cues or out:
        raise click.UsageError("Give both --cues and --out, or neither.")
    else:
        for phrase in lexicon_of(Detector.load(model)):
            click.echo(printable(phrase))
