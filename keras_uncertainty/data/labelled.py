"""Reading whole files into memory, as labelled examples or as sentences."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from keras_uncertainty.data.example import Example
from keras_uncertainty.data.reader import read_blocks
from keras_uncertainty.data.records import Block, Fault, ReadOptions, find_column
from keras_uncertainty.data.sources import list_files
from keras_uncertainty.errors import KuzError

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
    rows = list(_rows(path, options, prose=False))
    # A few empty sentences are normal: bio's test split has some.
    if not any(row.text(options).strip() for row in rows):
        raise KuzError(f"{path} holds no sentences. Check that it is the right file.")
    spellings = [_spelling(row, options) for row in rows]
    classes, names = _classes(path, spellings, options.positive_label)
    examples = []
    for row, spelling in zip(rows, spellings, strict=True):
        if spelling not in classes:
            raise row.error(
                f"the label {spelling!r} is not 0/1, true/false or certain/uncertain. "
                "Mend it, or name class 1 with --positive-label."
            )
        examples.append(_example(row, classes[spelling], options))
    return examples, names


def read_sentences(paths: Iterable[Path], options: ReadOptions) -> list[str]:
    """Return the sentences of files and folders, without any labels. Plain text is prose."""
    rows = (row for path in list_files(paths) for row in _rows(path, options, prose=True))
    return [row.text(options) for row in rows]


def _rows(path: Path, options: ReadOptions, prose: bool) -> Iterator[_Row]:
    for block in read_blocks(path, options, prose=prose):
        for number, fields in block.records():
            if isinstance(fields, Fault):
                raise block.error(number, fields.cause)
            yield _Row(block, number, fields)


def _spelling(row: _Row, options: ReadOptions) -> str:
    label = row.get(*options.label_names)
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


def _example(row: _Row, label: int, options: ReadOptions) -> Example:
    text, cues = row.text(options), row.get("cues")
    try:
        if isinstance(cues, str):
            cues = json.loads(cues) if cues.strip() else None
        pairs = ((c["start"], c["end"]) if isinstance(c, dict) else c for c in cues or ())
        spans = tuple((int(start), int(end)) for start, end in pairs)
        if not all(0 <= start < end <= len(text) for start, end in spans):
            raise ValueError(spans)
    except (ValueError, TypeError, KeyError, OverflowError) as error:
        raise row.error(
            "cues must be [start, end] offsets within the text, such as [[2, 5]]. "
            "Mend them, or leave the field empty."
        ) from error
    doc, domain = (None if v in (None, "") else str(v) for v in map(row.get, ("doc", "domain")))
    return Example(text, label, (spans or None) if label else (), doc, domain)
