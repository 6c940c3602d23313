"""`kuz predict`."""

import gzip
import logging
import os
import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

import click

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.atomic import staged
from keras_uncertainty.cli.options import default_model_option, threshold_option
from keras_uncertainty.cli.read_options import read_options
from keras_uncertainty.cores import available_cores
from keras_uncertainty.data import ReadOptions
from keras_uncertainty.data.labelled import HEDGE_LABELS
from keras_uncertainty.data.reader import given_blocks, read_blocks
from keras_uncertainty.data.sources import STDIN, format_of, is_gzipped, list_files
from keras_uncertainty.errors import check_choice, import_extra
from keras_uncertainty.progress import counter
from keras_uncertainty.streaming import formats
from keras_uncertainty.streaming.labelling import Labeller
from keras_uncertainty.streaming.pipeline import Done, Pipeline

log = logging.getLogger(__name__)

_FORMATS = ("table", "jsonl", "csv", "parquet", "xml")
#: These use every core by themselves, or are a server, and each copy would take a gigabyte.
_THREADED = ("keras", "savedmodel")
_MOST_NOTES = 20


@click.command()
@click.argument("files", nargs=-1, type=Path, metavar="[FILE|FOLDER|-]...")
@click.option("--text", "texts", multiple=True, help="Prose to label. May be given several times.")
@default_model_option
@click.option("--lines", is_flag=True, help="Plain text has one sentence a line.")
@click.option("--split", is_flag=True, help="A table's cells hold prose: give a row a sentence.")
@click.option("--out", type=Path, metavar="FILE", help="Write here, whole or not at all.")
@click.option(
    "--format", "form", type=click.Choice(_FORMATS), help="By default that of --out, or a table."
)
@click.option("--only", metavar="certain|uncertain", help="Keep the sentences with this label.")
@threshold_option
@click.option("--skip-bad", is_flag=True, help="Go on after a bad record, and count them.")
@click.option("--jobs", type=click.IntRange(1, 256), metavar="N", help="By default, one a core.")
@read_options
def predict(
    files: tuple[Path, ...],
    texts: tuple[str, ...],
    model: str | None,
    lines: bool,
    split: bool,
    out: Path | None,
    form: str | None,
    only: str | None,
    threshold: float | None,
    skip_bad: bool,
    jobs: int | None,
    options: ReadOptions,
) -> None:
    """Label the sentences of --text, files, folders or standard input (-).

    Plain text is split into sentences. CSV, TSV, JSON Lines, Parquet and corpus XML give a result
    for each row, beside its own columns. Any of them may be gzipped.
    """
    if not files and not texts and sys.stdin.isatty():
        raise click.UsageError("Give --text or a file.")
    if lines and split:
        raise click.UsageError("--lines says that the text is split already. Leave out --split.")
    paths = list_files(files if files or texts else [STDIN])
    form = form or _format_of(out)
    _check_output(out, form, paths)

    detector = Detector.load(model)
    if threshold is not None:
        detector.threshold = threshold
    writer = _writer(form, detector, colour=not out and sys.stdout.isatty(), places=bool(paths))
    pipeline = Pipeline(
        model, detector.threshold, Labeller(options, split), writer, _label(only, detector)
    )
    blocks = chain(
        (block for text in texts for block in given_blocks("--text", text, prose=not lines)),
        (block for path in paths for block in read_blocks(path, options, prose=not lines)),
    )
    jobs = 1 if detector.manifest.format in _THREADED else jobs or available_cores()
    # Results that go to the terminal are their own sign of progress.
    show_progress = bool(out) or not sys.stdout.isatty()
    with (
        _output(out) as file,
        closing(pipeline.run(blocks, detector, jobs)) as results,
        closing(_parts(results, skip_bad, show_progress)) as parts,
    ):
        writer.write(parts, file)


def _parts(
    results: Iterable[Done], skip_bad: bool, show_progress: bool
) -> Generator[Any, None, None]:
    """Yield the parts of the output, and see to the bad records and the progress."""
    bad = empty = sentences = 0
    with counter("sentences", show_progress) as advance:
        for done in results:
            if done.errors and not skip_bad:
                raise KuzError(f"{done.errors[0]} To go on without it, use --skip-bad.")
            for error in done.errors[: max(_MOST_NOTES - bad, 0)]:
                log.warning("Skipped %s", error)
            bad, sentences = bad + len(done.errors), sentences + done.sentences
            empty += done.empty
            advance(done.sentences)
            if done.part is not None:
                yield done.part
    if bad:
        log.warning("Skipped %s bad record%s.", f"{bad:,}", "s" * (bad > 1))
    if empty:
        log.warning("The text is empty in %s of the %s rows.", f"{empty:,}", f"{sentences:,}")
    if not sentences:
        log.warning("The input has no sentences.")


def _format_of(out: Path | None) -> str:
    form = format_of(out) if out else "text"
    if form not in (*_FORMATS, "text"):
        raise KuzError(
            f"Cannot tell the format of {out}. Name it .jsonl, .csv, .parquet, .xml or .txt, "
            "or give --format."
        )
    return "table" if form == "text" else str(form)


def _check_output(out: Path | None, form: str, paths: list[Path]) -> None:
    if out is None:
        if form == "parquet" and sys.stdout.isatty():
            raise KuzError("Parquet is not for a terminal. Give --out.")
    elif out == STDIN or (out.exists() and not out.is_file()):
        raise KuzError(f"{out} is not a file. Name one, or leave out --out for standard output.")
    elif out.exists() and any(path != STDIN and out.samefile(path) for path in paths):
        raise KuzError(f"{out} is also an input. Pick another --out.")


def _writer(form: str, detector: Detector, colour: bool, places: bool) -> formats.Format:
    if form == "table":
        return formats.Table(detector.labels, colour and not os.environ.get("NO_COLOR"), places)
    if form == "parquet":
        return import_extra("keras_uncertainty.streaming.parquet", "parquet").Parquet()
    return {"jsonl": formats.JsonLines, "csv": formats.Csv, "xml": formats.CorpusXml}[form]()


def _label(name: str | None, detector: Detector) -> int | None:
    """Return the class of a label's name: the model's own, or else certain or uncertain."""
    if name is None:
        return None
    classes = {
        label: i for names in (HEDGE_LABELS, detector.labels) for i, label in enumerate(names)
    }
    check_choice("label", name.lower(), classes)
    return classes[name.lower()]


@contextmanager
def _output(out: Path | None) -> Iterator[IO[bytes]]:
    if out is None:
        yield sys.stdout.buffer
        return
    opener: Any = gzip.open if is_gzipped(out) else open
    with staged(out) as draft, opener(draft, "wb") as file:
        yield file
