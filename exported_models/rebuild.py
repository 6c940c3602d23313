"""Trains presets again, and replaces the files in their folders here, apart from the cards.

`general`, `bio` and `wiki` come from one training run, so naming one rebuilds all three.
"""

import logging
import shutil
from pathlib import Path

import click

from keras_uncertainty.inference.loading import PRESETS
from keras_uncertainty.manifest import CARD_FILE


@click.command(help=__doc__)
@click.argument("names", nargs=-1, required=True, type=click.Choice(PRESETS))
@click.option("--work", type=Path, default="runs/presets", help="Where the runs are kept.")
def main(names: tuple[str, ...], work: Path) -> None:
    from keras_uncertainty.zoo.presets.building import build_presets, run_of

    for run in dict.fromkeys(map(run_of, names)):
        for built in build_presets(run, work):
            shipped, card = Path(__file__).with_name(built.name), shutil.ignore_patterns(CARD_FILE)
            shutil.copytree(built, shipped, ignore=card, dirs_exist_ok=True)


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("keras_uncertainty").setLevel(logging.INFO)
    main()
