"""Reading whole files into memory, as labelled examples or as sentences."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from keras_uncertainty.data.annotating import MarkedSentence, to_examples
from keras_uncertainty.data.example import Example
from keras_uncertainty.data.reader import read_blocks
from keras_uncertainty.data.records import Block, Fault, ReadOptions, find_column, fold
from keras_uncertainty.data.sources import format_of, list_files
from keras_uncertainty.errors import KuzError
from keras_uncertainty.spans import NEGATION, Cue, Span

HEDGE_LABELS = ("certain", "uncertain")
_USUAL_LABELS = {
    **dict.fromkeys(("0", "0.0", "false", "certain"), 0),
    **dict.fromkeys(("1", "1.0", "true", "uncertain"), 1),
}


class _Row(NamedTuple):
    """A record, and where it is."""

    block: Block
    number: int
    fields: dict[str, Any]

    def get(self, *names: str) -> Any:
        return self.fields.get(find_column(self.fields, names) or "")

    def error(self, cause: str) -> KuzError:
        return self.block.error(self.number, cause)

    def text(self, options: ReadOptions) -> str:
        if not isinstance(text := self.get(*self.block.text_names(options)), str):
            raise self.error(options.no_text)
        return text


def read_examples(path: Path, options: ReadOptions) -> tuple[list[Example], tuple[str, str]]:
    """Return a file's examples, and the names of classes 0 and 1."""
    is_xml = (options.input_format or format_of(path)) == "xml"
    rows = list(_xml_rows(path) if is_xml else _rows(path, options, prose=False))
    # A few empty sentences are normal: bio's test split has some.
    if not any(row.text(options).strip() for row in rows):
        raise KuzError(f"{path} holds no sentences. Check that it is the right file.")
    cues = [_cues(row, options) for row in rows]
    spellings = [_spelling(row, own, options) for row, own in zip(rows, cues, strict=True)]
    classes, names = _classes(path, spellings, options.positive_label)
    sentences = []
    for row, own, spelling in zip(rows, cues, spellings, strict=True):
        if spelling not in classes:
            raise row.error(
                f"the label {spelling!r} is not 0/1, true/false or certain/uncertain. "
                "Mend it, or name class 1 with --positive-label."
            )
        doc, domain = (None if v in (None, "") else str(v) for v in map(row.get, ("doc", "domain")))
        by_model = _USUAL_LABELS.get(str(row.get("model_labelled")).strip().lower()) == 1
        text, label = row.text(options), classes[spelling]
        sentences.append(MarkedSentence(text, label, own, doc, domain, by_model))
    return to_examples(sentences, path), names


def read_sentences(paths: Iterable[Path], options: ReadOptions) -> Iterator[str]:
    """Yield the sentences of files and folders, without any labels. Plain text is prose."""
    rows = (row for path in list_files(paths) for row in _rows(path, options, prose=True))
    return (row.text(options) for row in rows)


def read_columns(path: Path, first: str, second: str) -> Iterator[tuple[str, str]]:
    """Yield the text in two named columns of each row of a table."""
    options = ReadOptions(text_column=first, label_column=second)
    for row in _rows(path, options, prose=False):
        cells = row.get(first), row.get(second)
        if not all(isinstance(cell, str) and cell.strip() for cell in cells):
            raise row.error(f"no {first} or no {second}. Give a table with these two columns.")
        yield cells


def _rows(path: Path, options: ReadOptions, prose: bool) -> Iterator[_Row]:
    for block in read_blocks(path, options, prose=prose):
        for number, fields in block.records():
            if isinstance(fields, Fault):
                raise block.error(number, fields.cause)
            yield _Row(block, number, fields)


def _xml_rows(path: Path) -> Iterator[_Row]:
    """Yield the sentences with their cues of every kind, which `read_blocks` leaves out."""
    from keras_uncertainty.data.corpus_xml import read_xml_sentences

    block = Block(str(path), (), unit="sentence")
    for number, found in enumerate(read_xml_sentences(path), 1):
        doc = found.document_name or f"{path.name}:{found.document}"
        fields = {"text": found.text, "label": found.label, "cues": found.cues, "doc": doc}
        yield _Row(block, number, fields)


def _spelling(row: _Row, cues: tuple[Cue, ...] | None, options: ReadOptions) -> str:
    """Return the label as it is written. A record that lists its cues needs no field for it."""
    label = row.get(*options.label_names)
    is_left_out = not (options.label_column or find_column(row.fields, options.label_names))
    if is_left_out and cues is not None:
        label = any(cue.kind != NEGATION for cue in cues)
    if label is None or not str(label).strip():
        raise row.error(
            f"no label in a field named {options.label_names[0]!r}. Fill it in, or name its field "
            "with --label-column. In a text file, write `label :: sentence`."
        )
    return str(label).strip().lower()


def _classes(
    path: Path, spellings: list[str], positive_label: str | None
) -> tuple[dict[str, int], tuple[str, str]]:
    if positive_label is None:
        return _USUAL_LABELS, HEDGE_LABELS
    positive = positive_label.strip().lower()
    others = sorted({*spellings} - {positive})
    if len(others) > 1:
        raise KuzError(
            f"{path} must have one label besides {positive!r}, but has {others[:5]}. "
            "Check --positive-label, and keep two classes."
        )
    negative = others[0] if others else f"not {positive}"
    return {negative: 0, positive: 1}, (negative, positive)


def _cues(row: _Row, options: ReadOptions) -> tuple[Cue, ...] | None:
    """Return the cues of the fields `cues` and `other_cues`, or `None` if there is no list."""
    text = row.text(options)
    try:
        lists = [_as_list(row.get(name)) for name in ("cues", "other_cues")]
        if lists[0] is None:
            return None
        return tuple(_cue(item, text) for items in lists for item in items or ())
    except (ValueError, TypeError, KeyError, OverflowError) as error:
        raise row.error(
            "cues must be [start, end] offsets within the text, such as [[2, 5]], or objects with "
            "start, end, kind and a scope that contains the cue. Mend them, or leave the field "
            "empty."
        ) from error


def _as_list(cell: Any) -> Any:
    if isinstance(cell, str):
        return json.loads(cell) if cell.strip() else None
    return cell


def _cue(item: Any, text: str) -> Cue:
    if isinstance(item, Cue):
        return item
    span, fields = _span(item, text), item if isinstance(item, dict) else {}
    scope = None if fields.get("scope") is None else _span(fields["scope"], text)
    if scope and not (scope.start <= span.start and span.end <= scope.end):
        raise ValueError(item)
    kind = fold(str(fields.get("kind") or "")) or None
    return Cue(span.text, span.start, span.end, kind, scope=scope)


def _span(item: Any, text: str) -> Span:
    start, end = map(int, (item["start"], item["end"]) if isinstance(item, dict) else item)
    if not 0 <= start < end <= len(text):
        raise ValueError(item)
    if isinstance(item, dict) and item.get("text") not in (None, text[start:end]):
        raise ValueError(item)
    return Span(text[start:end], start, end)
