"""What must hold for any file: it is refused with a `KuzError`, or nothing in it is lost."""

import csv
import io
import json
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from xml.etree import ElementTree

from pyarrow.parquet import ParquetFile

from fuzz.mutation import Case
from keras_uncertainty import KuzError, Prediction
from keras_uncertainty.data.reader import read_blocks
from keras_uncertainty.data.records import Block, Fault, ReadOptions, Record
from keras_uncertainty.spans import Cue, Span
from keras_uncertainty.streaming.conll_xml import CorpusXml
from keras_uncertainty.streaming.fields import verdict_fields
from keras_uncertainty.streaming.formats import Csv, JsonLines
from keras_uncertainty.streaming.labelling import Labeller
from keras_uncertainty.streaming.parquet import Parquet
from keras_uncertainty.streaming.terminal import Table

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


def check(case: Case, folder: Path) -> bool:
    """Raise an error if a case is mishandled. Return whether it was read, and not refused."""
    path = folder / case.name
    path.write_bytes(case.content)
    try:
        blocks = list(read_blocks(path, ReadOptions(), prose=True))
        records = [record for block in blocks for record in block.parse(block.items)]
    except KuzError:
        assert case.prose is None, "a valid file was refused"
        return False
    if case.prose:
        texts = (fields.get("text") or "" for _, fields in records if not isinstance(fields, Fault))
        assert case.prose in " ".join(texts), "prose was lost"
    text = case.content.decode(errors="surrogateescape").removeprefix("\ufeff")
    if blocks:
        _check_records(path.suffix, blocks[0], text, records)
        _check_outputs(blocks)
    return True


def _check_records(suffix: str, block: Block, text: str, records: list[Record]) -> None:
    sound: list[Any] = [record for record in records if not isinstance(record[1], Fault)]
    if block.is_document:
        _check_document([fields["sentence"] for _, fields in sound], text, suffix == ".md")
    elif block.unit == "character":
        _check_prose(sound, text, whole=len(sound) == len(records))
    elif block.unit == "sentence":
        _check_corpus(sound, text)
    elif block.unit == "item":
        with suppress(ValueError, RecursionError):
            items = json.loads(text)
            assert len(records) == (len(items) if isinstance(items, list) else 1)
    elif block.unit == "line" and block.parse is not iter:
        _check_lines(records, text, block.own_columns)
    elif block.unit == "line":
        _check_table(records, text)


def _check_document(sentences: list[Any], text: str, points_into_file: bool) -> None:
    for sentence in sentences:
        assert sentence.text.strip()
        assert sentence.locate(0, len(sentence.text)) == (sentence.start, sentence.end)
        if points_into_file:
            assert 0 <= sentence.start < sentence.end <= len(text), "outside the file"
            for word in re.findall("may|rain", sentence.text)[:1]:
                first = sentence.text.index(word)
                start, end = sentence.locate(first, first + len(word))
                assert (text[start], text[end - 1]) == (word[0], word[-1]), "a wrong offset"


def _check_prose(records: list[Any], text: str, whole: bool) -> None:
    position = 0
    for start, fields in records:
        assert start >= position and text.startswith(fields["text"], start), "a wrong offset"
        assert not (whole and text[position:start].strip()), "prose was lost"
        position = start + len(fields["text"])
    assert not (whole and text[position:].strip()), "prose was lost"


def _check_corpus(records: list[Any], text: str) -> None:
    root = ElementTree.fromstring(text.encode(errors="surrogateescape"))
    sentences = [e for e in root.iter() if e.tag.rpartition("}")[2].lower() == "sentence"]
    found = "\n".join(fields["text"] for _, fields in records)
    assert all("".join(element.itertext()) in found for element in sentences), "text was lost"


def _check_lines(records: list[Record], text: str, is_json: bool) -> None:
    lines = {n: line for n, line in enumerate(_LINE.findall(text), 1) if line.strip()}
    assert [number for number, _ in records] == list(lines), "a line was lost"
    for number, fields in records:
        if is_json and not isinstance(fields, Fault):
            expected = json.loads(lines[number].lstrip("\ufeff"))
            assert json.dumps(fields) == json.dumps(expected), "a field was changed"


def _check_table(records: list[Record], text: str) -> None:
    """Check that each row has all the letters from its first line to the next row's."""
    lines = _LINE.findall(text)
    above = [_letters(line) for line in lines[: records[0][0] - 1]]
    ends = [number for number, _ in records[1:]] + [len(lines) + 1]
    for (number, fields), end in zip(records, ends, strict=True):
        assert number < end, "rows out of order"
        if not isinstance(fields, Fault):
            # A copy of the header is left out, with a note.
            further = [line for line in lines[number : end - 1] if _letters(line) not in above]
            written = _letters("".join([lines[number - 1], *further]))
            assert written <= _letters("".join(fields.values())), "cells were lost"


def _letters(text: str) -> Counter[str]:
    return Counter(filter(str.isalnum, text))


def _predict(texts: list[str]) -> list[Prediction]:
    """Stand in for a model: each sentence's first character is a cue, and all of it the scope."""
    predictions = []
    for text in texts:
        cue = Cue(text[:1], 0, 1, "k", 0.5, Span(text, 0, len(text)))
        predictions.append(Prediction(text, 0.5, 1, False, (cue,) if text else (), ()))
    return predictions


def _check_outputs(blocks: list[Block]) -> None:
    """Check that each format writes a valid file with a result for each row, or refuses."""
    verdict, detector = verdict_fields(), SimpleNamespace(predict=_predict)
    counts = {
        "jsonl": (JsonLines(verdict), lambda out: len([*map(_strict_json, out.splitlines())])),
        "csv": (Csv(verdict), lambda out: _csv_rows(out) - 1),
        "parquet": (Parquet(verdict), lambda out: len(ParquetFile(io.BytesIO(out)).read())),
        "xml": (CorpusXml(verdict), lambda out: len([*ElementTree.XML(out).iter("sentence")])),
        "table": (Table(verdict, ("a", "b"), False, True), lambda out: out.count(b"\n") - 1),
    }
    for name, (writer, count) in counts.items():
        labeller, file = Labeller(ReadOptions(), keep_arrow=writer.keep_arrow), io.BytesIO()
        for block in blocks:
            writer.survey(block, labeller)
        rows = labeller(blocks, detector).rows
        writer.write([writer.render(rows)], file)
        assert count(file.getvalue()) == len(rows), f"{name} lost rows"


def _strict_json(line: bytes) -> Any:
    def refuse(constant: str) -> None:
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(line, parse_constant=refuse)


def _csv_rows(content: bytes) -> int:
    csv.field_size_limit(1 << 30)
    return len(list(csv.reader(io.StringIO(content.decode(), newline=""), strict=True)))
