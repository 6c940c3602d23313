"""Reading and scoring the files of a report."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from keras_uncertainty.data.records import ReadOptions
from keras_uncertainty.documents import Sentence
from keras_uncertainty.errors import KuzError
from keras_uncertainty.inference import Detector
from keras_uncertainty.report.contents import DocumentReport, Report
from keras_uncertainty.report.inputs import file_sentences

#: Sentences are scored this many at a time, whichever files they come from.
_BATCH = 2048


def collect(
    report: Report,
    paths: Iterable[Path],
    detector: Detector,
    options: ReadOptions,
    *,
    skip_bad: bool = False,
    advance: Callable[[int], None] = lambda _: None,
) -> None:
    """Add files to a report.

    Args:
        skip_bad: Go on after a bad record or file, and list it in `report.skipped`. A file that
            breaks off halfway is left out whole.
        advance: Is told how many more sentences were scored.
    """
    if detector.manifest.is_multiclass:
        raise KuzError("A report is for two classes, and this model has more. Use `predict_file`.")
    batch: list[tuple[DocumentReport, Sentence]] = []

    def score() -> None:
        predictions = detector.predict([sentence.text for _, sentence in batch])
        for (document, sentence), prediction in zip(batch, predictions, strict=True):
            report.add(document, sentence, prediction)
        advance(len(batch))
        batch.clear()

    for path in paths:
        document = DocumentReport(str(path))
        for item in _items(report, document, path, options):
            if isinstance(item, Sentence):
                batch.append((document, item))
                if len(batch) == _BATCH:
                    score()
            elif skip_bad:
                report.skipped.append(str(item))
            else:
                raise KuzError(f"{item} To go on without it, use --skip-bad.") from item
    if batch:
        score()


def _items(
    report: Report, document: DocumentReport, path: Path, options: ReadOptions
) -> Iterator[Sentence | KuzError]:
    """Yield a file's sentences and errors. It joins the report once it is read to its end."""
    try:
        yield from file_sentences(path, options)
    except KuzError as error:
        yield error
    except OSError as error:
        yield KuzError(f"{path} cannot be read ({error.strerror}). Check its permissions.")
    else:
        report.documents.append(document)
