"""A row of the output: a sentence with its record's own columns, its place and its prediction."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from keras_uncertainty.data.records import Block
from keras_uncertainty.documents import Sentence
from keras_uncertainty.inference import Prediction
from keras_uncertainty.streaming.fields import add_verdict


@dataclass(slots=True)
class Row:
    """One sentence.

    Attributes:
        number: Its record's number in the file.
        columns: The record's own fields, under their names in the output. The sentences of one
            record share them. Empty where they stay in Arrow.
        start: Its offset in its file or its record's text, if it was split from prose.
        sentence: Its place in a document.
        repeated: Roughly the bytes of `columns`, if each sentence of the record repeats them.
    """

    block: Block
    number: int
    columns: dict[str, Any]
    text: str
    start: int | None = None
    sentence: Sentence | None = None
    repeated: int = 0
    found: Prediction = field(init=False, repr=False, compare=False)

    def record(self, verdict: Iterable[str]) -> dict[str, Any]:
        """Return all fields, given the names of those that the prediction adds."""
        record = {**self.columns, "text": self.text}
        add_verdict(record, self.found, verdict, None if self.start is None else self.locate)
        return self.add_place(record)

    def add_place(self, record: dict[str, Any]) -> dict[str, Any]:
        """Add the fields that `place_fields` names to a record, and return the record."""
        block = self.block
        record["source"] = block.source
        if block.unit != "character":
            record["line"] = self.number
        if self.sentence is not None:
            sentence = self.sentence
            record["start"], record["end"] = sentence.start, sentence.end
            record["page"], record["section"] = sentence.page, sentence.section
        elif self.start is not None:
            record["start"], record["end"] = self.start, self.start + len(self.text)
        if block.sheet is not None:
            record["section"] = block.sheet
        return record

    def locate(self, start: int, end: int) -> tuple[int, int]:
        """Return the record's offsets for a range of `text`."""
        if self.sentence is not None:
            return self.sentence.locate(start, end)
        shift = self.start or 0
        return shift + start, shift + end


def place_fields(block: Block, split: bool) -> tuple[str, ...]:
    """Return the names of the fields that say where a block's sentences are."""
    if block.is_document:
        return "source", "start", "end", "page", "section"
    if block.unit == "character":
        return "source", "start", "end"
    names = ("source", "line", "start", "end") if split else ("source", "line")
    return names if block.sheet is None else (*names, "section")
