"""From a block of records to rows: each record's own fields, its verdict and its place."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from keras_uncertainty.data.records import Block, Fault, ReadOptions, find_column, fold
from keras_uncertainty.errors import KuzError
from keras_uncertainty.inference import Detector
from keras_uncertainty.prose import MAX_SENTENCE, split_sentences

Row = dict[str, Any]

VERDICT = ("probability", "label", "truncated", "cues")
_TOO_LONG = f"a text of more than {MAX_SENTENCE:,} characters. Use --split, or leave out --lines."


class Labelled(NamedTuple):
    """A block's rows, and an error for each of its bad records."""

    rows: list[Row]
    errors: list[KuzError]


@dataclass(frozen=True)
class Labeller:
    """Labels blocks.

    Attributes:
        split: Whether a record's text is prose, which gives a row for each sentence.
    """

    options: ReadOptions
    split: bool = False

    def __call__(self, block: Block, detector: Detector) -> Labelled:
        rows, places, errors = self._sentences(block)
        source, is_prose = block.source, block.unit == "character"
        predictions = detector.predict([row["text"] for row in rows])
        for row, (number, start), found in zip(rows, places, predictions, strict=True):
            row["probability"] = found.probability
            row["label"] = found.label
            row["truncated"] = found.truncated
            if found.cues is not None:
                shift = start or 0
                row["cues"] = [
                    {"text": cue.text, "start": shift + cue.start, "end": shift + cue.end}
                    for cue in found.cues
                ]
            row["source"] = source
            if not is_prose:
                row["line"] = number
            if start is not None:
                row["start"], row["end"] = start, start + len(found.text)
        return Labelled(rows, errors)

    def _sentences(
        self, block: Block
    ) -> tuple[list[Row], list[tuple[int, int | None]], list[KuzError]]:
        """Return the rows without verdicts, each one's record and offset, and the errors."""
        rows: list[Row] = []
        places: list[tuple[int, int | None]] = []
        errors = []
        is_prose, names = block.unit == "character", block.text_names(self.options)
        for number, fields in block.records():
            if isinstance(fields, Fault):
                errors.append(block.error(number, fields.cause))
                continue
            column, renamed = _layout(tuple(fields), names, self.split)
            if type(text := fields.get(column)) is not str:
                errors.append(block.error(number, self.options.no_text))
                continue
            row = dict(zip(renamed, fields.values(), strict=True)) if renamed else fields
            if self.split and not is_prose:
                try:
                    sentences = list(split_sentences([text]))
                except KuzError as error:
                    errors.append(block.error(number, str(error)))
                    continue
                rows += (row | {"text": sentence} for _, sentence in sentences)
                places += ((number, start) for start, _ in sentences)
            elif len(text) > MAX_SENTENCE:
                errors.append(block.error(number, _TOO_LONG))
            else:
                row["text"] = text
                rows.append(row)
                places.append((number, number if is_prose else None))
        return rows, places, errors

    def output_names(self, columns: Iterable[str]) -> dict[str, str]:
        """Return the name that each of a file's columns has in the rows."""
        columns = tuple(columns)
        _, renamed = _layout(columns, self.options.text_names, self.split)
        return dict(zip(columns, renamed or columns, strict=True))


@lru_cache(256)
def _layout(
    columns: tuple[str, ...], text_names: tuple[str, ...], split: bool
) -> tuple[str, list[str] | None]:
    """Return the text's column, and the columns' names in the output unless they are the same."""
    text = find_column(columns, text_names)
    ours = ("text", *VERDICT, "source", "line", *(("start", "end") if split else ()))
    names = make_room(columns, ours)
    if text is not None and (split or fold(text) == "text"):
        names[columns.index(text)] = "text"
    return text or "\0", None if tuple(names) == columns else names


def make_room(columns: Collection[str], ours: Collection[str]) -> list[str]:
    """Return the columns' names, with `input_` before each that one of `ours` would replace."""
    taken, names = {*map(fold, columns), *ours}, []
    for name in columns:
        if fold(name) in ours:
            while fold(name) in taken:
                name = f"input_{name}"
            taken.add(fold(name))
        names.append(name)
    return names
