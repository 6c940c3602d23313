"""`kuz predict`."""

import gzip
import logging
import os
import stat
import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any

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
from keras_uncertainty.cores import available_cores, one_blas_thread
from keras_uncertainty.data import ReadOptions
from keras_uncertainty.data.classes import HEDGE_LABELS
from keras_uncertainty.data.reader import given_blocks
from keras_uncertainty.data.records import Block, fold
from keras_uncertainty.data.sources import STDIN, is_gzipped, list_files, suffix_of
from keras_uncertainty.errors import import_extra, unknown_name
from keras_uncertainty.progress import counter
from keras_uncertainty.streaming.conll_xml import CorpusXml
from keras_uncertainty.streaming.fields import fields_of
from keras_uncertainty.streaming.formats import Columnar, Csv, Format, JsonLines
from keras_uncertainty.streaming.inputs import MOST_NOTES, Inputs
from keras_uncertainty.streaming.labelling import Labeller
from keras_uncertainty.streaming.models import ModelChoice
from keras_uncertainty.streaming.pipeline import Done, Pipeline
from keras_uncertainty.streaming.rows import place_fields
from keras_uncertainty.streaming.terminal import Table

log = logging.getLogger(__name__)

_FORMATS = ("table", "jsonl", "csv", "parquet", "xml")
_OUTPUT_SUFFIXES = {
    **dict.fromkeys((".txt", ".text", ".md"), "table"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    ".csv": "csv",
    ".parquet": "parquet",
    ".xml": "xml",
}
#: These use every core by themselves, or are a server, and each copy would take a gigabyte.
_THREADED = ("keras", "savedmodel")


@click.command()
@click.argument("files", nargs=-1, type=Path, metavar="[FILE|FOLDER|-]...")
@click.option("--text", "texts", multiple=True, help="Prose to label. May be given several times.")
@default_model_option
@kinds_option
@rules_option
@click.option("--lines", is_flag=True, help="Plain text has one sentence a line.")
@click.option("--split", is_flag=True, help="A table's cells hold prose: give a row a sentence.")
@click.option("--out", type=Path, metavar="FILE", help="Write here, whole or not at all.")
@click.option(
    "--format", "form", type=click.Choice(_FORMATS), help="By default that of --out, or a table."
)
@click.option("--only", metavar="certain|uncertain", help="Keep the sentences with this label.")
@threshold_option
@click.option("--skip-bad", is_flag=True, help="Go on after a bad record or file, and count.")
@click.option("--jobs", type=click.IntRange(1, 256), metavar="N", help="By default, one a core.")
@text_options
def predict(
    files: tuple[Path, ...],
    texts: tuple[str, ...],
    model: str | None,
    kinds: tuple[str, ...] | None,
    rules: Path | None,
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

    Plain text, Markdown, HTML, PDF, DOCX, JATS and PubMed XML are split into sentences. CSV, TSV,
    XLSX, JSON, Parquet and corpus XML give a result for each row, beside its own columns. Any of
    them may be gzipped.
    """
    if not files and not texts and sys.stdin.isatty():
        raise click.UsageError("Give --text or a file.")
    if lines and split:
        raise click.UsageError("--lines says that the text is split already. Leave out --split.")
    paths = list_files(files if files or texts else [STDIN])
    form = form or _format_of(out)
    _check_output(out, form, [*paths, rules] if rules else paths)

    choice = ModelChoice(model, threshold, kinds, rules)
    detector = choice.load()
    writer = _writer(form, detector, terminal=not out and sys.stdout.isatty(), places=bool(paths))
    only_label = _label(only, detector)
    options = in_language_of(detector, options)
    given = [
        block
        for text in texts
        for block in given_blocks("--text", text, prose=not lines, language=options.language)
    ]
    inputs = Inputs(paths, options, prose=not lines, skip_bad=skip_bad)
    labeller = _labeller(given, inputs, writer, split)
    pipeline = Pipeline(choice, labeller, writer, only_label)

    threaded = detector.manifest.format in _THREADED
    # Each worker reads the rules for itself, which it cannot do from a pipe.
    jobs = 1 if threaded or (rules and not rules.is_file()) else jobs or available_cores()
    # Results that go to the terminal are their own sign of progress.
    show_progress = bool(out) or not sys.stdout.isatty()
    with (
        nullcontext() if threaded else one_blas_thread(),
        _output(out) as file,
        closing(pipeline.run(chain(given, inputs.blocks()), detector, jobs)) as results,
        closing(_parts(results, skip_bad, show_progress)) as parts,
    ):
        writer.write(parts, file)


def _labeller(given: list[Block], inputs: Inputs, writer: Format, split: bool) -> Labeller:
    """Return the labeller. If files or sheets share one header, show the writer each of them."""
    several = bool(given) + len(inputs.paths) > 1
    if not (isinstance(writer, Columnar) and (several or "section" in inputs.place_fields())):
        return Labeller(inputs.options, split, writer.verdict, writer.keep_arrow)
    places = inputs.place_fields().union(*(place_fields(block, split) for block in given))
    labeller = Labeller(inputs.options, split, (*writer.verdict, *places), writer.keep_arrow)
    inputs.survey(lambda block: writer.survey(block, labeller))
    return labeller


def _parts(
    results: Iterable[Done], skip_bad: bool, show_progress: bool
) -> Generator[Any, None, None]:
    """Yield the parts of the output, and see to the bad records and the progress."""
    bad = empty = sentences = 0
    with counter("sentences", show_progress) as advance:
        for done in results:
            if done.errors and not skip_bad:
                raise KuzError(f"{done.errors[0]} To go on without it, use --skip-bad.")
            for error in done.errors[: max(MOST_NOTES - bad, 0)]:
                log.warning("Skipped %s", error)
            bad, sentences = bad + len(done.errors), sentences + done.sentences
            empty += done.empty
            advance(done.sentences)
            yield from done.parts
    if bad:
        log.warning("Skipped %s bad %s.", f"{bad:,}", "record" if bad == 1 else "records")
    if empty:
        log.warning("The text is empty in %s of the %s rows.", f"{empty:,}", f"{sentences:,}")
    if not sentences:
        log.warning("The input has no sentences.")


def _format_of(out: Path | None) -> str:
    form = _OUTPUT_SUFFIXES.get(suffix_of(out.name)) if out else "table"
    if form is None:
        raise KuzError(
            f"Cannot tell the format of {out}. Name it .jsonl, .csv, .parquet, .xml or .txt, "
            "or give --format."
        )
    return form


def _check_output(out: Path | None, form: str, paths: list[Path]) -> None:
    if out is None:
        if form == "parquet" and sys.stdout.isatty():
            raise KuzError("Parquet is not for a terminal. Give --out.")
    elif out == STDIN or (out.exists() and not out.is_file()):
        raise KuzError(f"{out} is not a file. Name one, or leave out --out for standard output.")
    written = _identity(out or sys.stdout)
    if written and any(_identity(sys.stdin if p == STDIN else p) == written for p in paths):
        if out:
            raise KuzError(f"{out} is also an input. Pick another --out.")
        raise KuzError("Standard output goes to a file that is also an input. Send it elsewhere.")


def _identity(file: Path | IO[str]) -> tuple[int, int] | None:
    """Return what all names and redirections of one regular file share; for anything else, None."""
    with suppress(OSError, ValueError):
        status = file.stat() if isinstance(file, Path) else os.fstat(file.fileno())
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None


def _writer(form: str, detector: Detector, terminal: bool, places: bool) -> Format:
    verdict = fields_of(detector)
    if form == "table":
        return Table(verdict, detector.labels, terminal and not os.environ.get("NO_COLOR"), places)
    if form == "parquet":
        return import_extra("keras_uncertainty.streaming.parquet", "parquet").Parquet(verdict)
    if form == "csv":
        return Csv(verdict, terminal)
    if form == "xml" and len(detector.labels) > 2:
        raise KuzError("Corpus XML has two classes, and this model has more. Use --format jsonl.")
    return CorpusXml(verdict) if form == "xml" else JsonLines(verdict)


def _label(name: str | None, detector: Detector) -> int | None:
    """Return the class of a label's name: the model's own, or else certain or uncertain."""
    if name is None:
        return None
    if name in detector.labels:
        return detector.labels.index(name)
    usual = HEDGE_LABELS if len(detector.labels) == 2 else ()
    classes = {
        fold(label): i for names in (usual, detector.labels) for i, label in enumerate(names)
    }
    if fold(name) not in classes:
        raise unknown_name("label", name, classes)
    return classes[fold(name)]


@contextmanager
def _output(out: Path | None) -> Iterator[IO[bytes]]:
    if out is None:
        yield sys.stdout.buffer
        return
    opener: Any = gzip.open if is_gzipped(out) else open
    with staged(out) as draft, opener(draft, "wb") as file:
        yield file
