"""`kuz explain`."""

from pathlib import Path

import click

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.atomic import write_text
from keras_uncertainty.escaping import printable
from keras_uncertainty.explain import HeatMap, heat_maps, render_page, save_image
from keras_uncertainty.explain.heat import intensity
from keras_uncertainty.explain.image import IMAGE_SUFFIXES
from keras_uncertainty.inference.loading import PRESETS

_PAGE_SUFFIXES = (".html", ".htm")


@click.command()
@click.option(
    "--model",
    "models",
    multiple=True,
    default=PRESETS[:1],
    metavar="M",
    help="A preset, a model folder or an export. Give several to see them side by side.",
)
@click.option("--text", "texts", multiple=True, required=True, help="A sentence; one or more.")
@click.option("--out", type=Path, metavar="PAGE.html|IMAGE.png", help="Write it to a file.")
def explain(models: tuple[str, ...], texts: tuple[str, ...], out: Path | None) -> None:
    """Show which words each model weighs, as a heat map."""
    if out and out.suffix.lower() not in _PAGE_SUFFIXES + IMAGE_SUFFIXES:
        raise KuzError(f"Cannot tell the format of {out}. Name it .html, .png, .svg or .pdf.")
    maps = heat_maps({model: Detector.load(model) for model in models}, texts)
    if out is None:
        for heat in maps:
            _print(heat)
        return
    if out.suffix.lower() in _PAGE_SUFFIXES:
        write_text(out, render_page(maps))
    else:
        save_image(maps, out)
    click.echo(f"Wrote {out}.")


def _print(heat: HeatMap) -> None:
    """Print coloured words, and the heaviest by name for where there is no colour."""
    from rich.console import Console
    from rich.text import Text

    console = Console(soft_wrap=True)
    for row in heat.rows:
        words = [(printable(text), weight) for text, weight in row.pieces()]
        ranked = sorted(((w, text) for text, w in words if w is not None), reverse=True)
        heaviest = ", ".join(f"{text} {weight:.2f}" for weight, text in ranked[:3])
        console.print(Text(printable(f"{row.model}, {row.mechanism}: {row.verdict}"), "bold"))
        console.print(Text.assemble("  ", *((text, _style(weight or 0)) for text, weight in words)))
        console.print(Text(f"  heaviest: {heaviest}", "dim"))
    console.print()


def _style(weight: float) -> str:
    heat = intensity(weight)
    return f"black on rgb(255,{round(255 - 115 * heat)},{round(255 - 255 * heat)})"
