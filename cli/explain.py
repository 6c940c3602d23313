"""`kuz explain`."""

from itertools import islice
from pathlib import Path

import click

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.atomic import write_text
from keras_uncertainty.cli.options import kinds_option, rules_option
from keras_uncertainty.cli.read_options import in_language_of, text_options
from keras_uncertainty.data import ReadOptions
from keras_uncertainty.data.labelled import read_sentences
from keras_uncertainty.escaping import printable
from keras_uncertainty.explain import HeatMap, heat_maps, render_page, save_image
from keras_uncertainty.explain.heat import intensity
from keras_uncertainty.explain.image import IMAGE_SUFFIXES
from keras_uncertainty.inference.loading import PRESETS

_PAGE_SUFFIXES = (".html", ".htm")
_MOST_SENTENCES, _MOST_IN_AN_IMAGE = 1000, 30


@click.command()
@click.argument("files", nargs=-1, type=Path, metavar="[FILE|FOLDER]...")
@click.option(
    "--model",
    "models",
    multiple=True,
    default=PRESETS[:1],
    metavar="M",
    help="A preset, a model folder or an export. Give several to see them side by side.",
)
@click.option("--text", "texts", multiple=True, help="A sentence. May be given several times.")
@click.option("--out", type=Path, metavar="PAGE.html|IMAGE.png", help="Write it to a file.")
@kinds_option
@rules_option
@text_options
def explain(
    files: tuple[Path, ...],
    models: tuple[str, ...],
    texts: tuple[str, ...],
    out: Path | None,
    kinds: tuple[str, ...] | None,
    rules: Path | None,
    options: ReadOptions,
) -> None:
    """Show which words each model weighs, as a heat map, in --text or in a file's sentences."""
    if not files and not texts:
        raise click.UsageError("Give --text or a file.")
    if out and out.suffix.lower() not in _PAGE_SUFFIXES + IMAGE_SUFFIXES:
        raise KuzError(f"Cannot tell the format of {out}. Name it .html, .png, .svg or .pdf.")
    if out and out.exists() and any(file.exists() and out.samefile(file) for file in files):
        raise KuzError(f"{out} is also an input. Pick another --out.")
    is_image = out and out.suffix.lower() in IMAGE_SUFFIXES
    most = _MOST_IN_AN_IMAGE if is_image else _MOST_SENTENCES
    detectors = {model: Detector.load(model, kinds=kinds, rules=rules) for model in models}
    options = in_language_of(detectors[models[0]], options)
    sentences = [*texts, *islice(read_sentences(files, options), most + 1)]
    if not sentences:
        raise KuzError("The input has no sentences. Check that it is the right file.")
    if len(sentences) > max(most, len(texts)):
        raise KuzError(f"A heat map is for at most {most:,} sentences. For more, use kuz report.")
    maps = heat_maps(detectors, sentences)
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
        for line in (*row.cue_lines(), *row.match_lines()):
            console.print(Text(printable(f"  {line}")))
    console.print()


def _style(weight: float) -> str:
    heat = intensity(weight)
    return f"black on rgb(255,{round(255 - 115 * heat)},{round(255 - 255 * heat)})"
