"""Output in the markup of the CoNLL-2010 shared task's task 1, with a document for each source."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import IO, Any

from keras_uncertainty.data.classes import HEDGE_LABELS
from keras_uncertainty.escaping import xml_text
from keras_uncertainty.streaming.fields import CUE_FIELDS, add_verdict
from keras_uncertainty.streaming.formats import Format
from keras_uncertainty.streaming.rows import Row


class CorpusXml(Format):
    def render(self, rows: list[Row]) -> list[tuple[str, str, str]]:
        """Return each sentence's document, its id if it has one, and the rest of its element."""
        return [
            (_text(row.columns.get("doc") or row.block.source), _text(row.columns.get("id")), rest)
            for row, rest in zip(rows, map(self._rest, rows), strict=True)
        ]

    def write(self, parts: Iterable[list[tuple[str, str, str]]], file: IO[bytes]) -> None:
        file.write(b'<?xml version="1.0" encoding="UTF-8"?>\n<Annotation>\n<DocumentSet>\n')
        documents = groupby((sentence for part in parts for sentence in part), lambda s: s[0])
        for document, (name, sentences) in enumerate(documents, 1):
            opening = f'<Document>\n<DocID>{name}</DocID>\n<DocumentPart type="Text">\n'
            file.write(opening.encode())
            for number, (_, given, rest) in enumerate(sentences, 1):
                file.write(f'<sentence id="{given or f"S{document}.{number}"}" {rest}\n'.encode())
            file.write(b"</DocumentPart>\n</Document>\n")
        file.write(b"</DocumentSet>\n</Annotation>\n")

    def _rest(self, row: Row) -> str:
        place = {k: v for k, v in row.add_place({}).items() if k not in ("source", "line")}
        # Scopes can cross, which elements cannot. So they follow the text, as offsets.
        record = add_verdict({}, row.found, CUE_FIELDS, row.locate)
        spans = (_span(name, cue) for name in CUE_FIELDS for cue in record[name] or ())
        return (
            f'certainty="{HEDGE_LABELS[row.found.label]}"{_attributes(place)}>'
            f"{_marked(row)}{''.join(spans)}</sentence>"
        )


def _marked(row: Row) -> str:
    """Return the text with `<ccue>` around each cue. Of two that overlap, the first is whole."""
    text, pieces, position = row.text, [], 0
    for cue in sorted(row.found.cues or (), key=lambda cue: (cue.start, -cue.end)):
        if cue.end > position:
            start = max(cue.start, position)
            pieces.append(xml_text(text[position:start]))
            pieces.append(f"<ccue>{xml_text(text[start : cue.end])}</ccue>")
            position = cue.end
    return "".join(pieces) + xml_text(text[position:])


def _span(field: str, cue: Mapping[str, Any]) -> str:
    scope = {f"scope_{name}": value for name, value in (cue["scope"] or {}).items()}
    return f"<span{_attributes({'field': field, **cue, 'scope': None, **scope})}/>"


def _attributes(values: Mapping[str, Any]) -> str:
    # A parser would turn a bare line break or tab in an attribute into a space.
    text = "".join(f' {k}="{_text(value)}"' for k, value in values.items() if value is not None)
    return text.replace("\n", "&#10;").replace("\t", "&#9;")


def _text(value: Any) -> str:
    return "" if value is None else xml_text(str(value))
