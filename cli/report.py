"""`kuz report`."""

import logging
import re
from pathlib import Path

import click

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.atomic import staged
from keras_uncertainty.cli.options import (
    default_model_option,
    kinds_option,
    rules_option,
    threshold_option,
)
from keras_uncertainty.cli.read_options import in_language_of, text_options
from keras_uncertainty.data import ReadOptions
from keras_uncertainty.data.sources import STDIN, list_files
from keras_uncertainty.inference.loading import PRESETS
from keras_uncertainty.manifest import check_two_classes
from keras_uncertainty.progress import counter

log = logging.getLogger(__name__)

_SUFFIXES = (".html", ".htm", ".csv", ".json")
_MOST_NOTES = 20
_EARLIER_REPORT = re.compile(
    rb'<meta name="generator" content="kuz report">|^"source","sentences","uncertain",'
    rb'|^\[\s+\{\s+"source": ".*",\s+"sentences": \d+,\s+"uncertain": '
)


@click.command()
@click.argument("files", nargs=-1, required=True, type=Path, metavar="FILE|FOLDER...")
@click.option(
    "--out", required=True, type=Path, metavar="FILE", help="The page (.html), or .csv or .json."
)
@default_model_option
@kinds_option
@rules_option
@threshold_option
@click.option("--skip-bad", is_flag=True, help="Go on after a bad file or record, and list them.")
@text_options
def report(
    files: tuple[Path, ...],
    out: Path,
    model: str | None,
    kinds: tuple[str, ...] | None,
    rules: Path | None,
    threshold: float | None,
    skip_bad: bool,
    options: ReadOptions,
) -> None:
    """Write one page that shows the hedges in documents, for an editor or an analyst.

    The page has a table of the documents, and their text with the cues marked. An --out that ends
    in .csv or .json gets the table alone.
    """
    from keras_uncertainty.report import Report, collect, render_csv, render_json, render_page

    paths = _inputs(files, out)
    render = {".csv": render_csv, ".json": render_json}.get(out.suffix.lower(), render_page)
    detector = Detector.load(model, kinds=kinds, rules=rules)
    check_two_classes(detector.manifest, "A report", "Use kuz predict with it.")
    if threshold is not None:
        detector.threshold = threshold
    found = Report(
        model or PRESETS[0],
        detector.threshold,
        detector.kinds,
        label=detector.labels[1],
        keeps_text=render is render_page,
    )
    options = in_language_of(detector, options)
    with counter("sentences") as advance:
        collect(found, paths, detector, options, skip_bad=skip_bad, advance=advance)

    for reason in found.skipped[:_MOST_NOTES]:
        log.warning("Skipped: %s", reason)
    if found.skipped:
        log.warning("Files or records skipped: %s.", f"{len(found.skipped):,}")
    if not found.documents:
        raise KuzError("None of the files could be read, so there is no report. Mend them first.")
    with staged(out) as draft:
        draft.write_bytes(render(found).encode())
    sentences = sum(document.sentences for document in found.documents)
    shown = sum(len(document.shown) for document in found.documents)
    log.info(
        "Wrote %s. Documents: %s. Sentences: %s.",
        out,
        f"{len(found.documents):,}",
        f"{sentences:,}",
    )
    if found.keeps_text and shown < sentences:
        log.warning("The page counts them all, but shows the first %s.", f"{shown:,}")


def _inputs(files: tuple[Path, ...], out: Path) -> list[Path]:
    """Return the files to read, once it is clear that the report replaces none of them."""
    if out.suffix.lower() not in _SUFFIXES or out.is_dir():
        raise KuzError(f"Cannot tell the format of {out}. Name a .html, .csv or .json file.")
    paths = list_files(files)
    if not out.exists():
        return paths
    others = [path for path in paths if path == STDIN or not out.samefile(path)]
    if len(others) < len(paths):
        # An earlier report in one of the folders may go, so that the command can be repeated.
        with out.open("rb") as file:
            if not others or not _EARLIER_REPORT.search(file.read(1024)):
                raise KuzError(f"{out} is also an input. Pick another --out.")
    return others
