"""Trains a preset again, and replaces the files in its folder here, apart from the card.

`general`, `bio` and `wiki` come from one training run, so naming one rebuilds all three.
"""

import logging
import shutil
from pathlib import Path

import click

from keras_uncertainty.inference.loading import PRESETS


@click.command(help=__doc__)
@click.argument("name", type=click.Choice(PRESETS))
@click.option("--work", type=Path, default="runs/presets/0", help="Where the run is kept.")
def main(name: str, work: Path) -> None:
    from keras_uncertainty.zoo.presets import build_presets, run_of

    for built in build_presets(run_of(name), work):
        shutil.copytree(built, Path(__file__).with_name(built.name), dirs_exist_ok=True)


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("keras_uncertainty").setLevel(logging.INFO)
    main()
