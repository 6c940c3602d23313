"""The XML of CoNLL-2010 (tasks 1 and 2), BioScope and the Szeged Uncertainty Corpus."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from keras_uncertainty.data.records import Record
from keras_uncertainty.data.sources import MAX_RECORD, TOO_LONG
from keras_uncertainty.documents.files import open_bytes
from keras_uncertainty.errors import KuzError
from keras_uncertainty.spans import HEDGE, NEGATION, Cue, Span

#: The most elements within each other. The corpora have about ten.
_MAX_DEPTH = 1000
#: A cue's kind, by the first of these that is part of its `type`. Any other type is its own kind.
_KINDS = {
    "negation": NEGATION,
    "speculation_modal": "possibility",
    "hypo_doxastic": "belief",
    "hypo_investigation": "investigation",
    "hypo_condition": "condition",
    "speculation": HEDGE,
}


class _Metered:
    """A file that counts the bytes since the last sentence, as the parser holds them all."""

    def __init__(self, file: IO[bytes], path: Path) -> None:
        self._file, self._path = file, path
        self.held = 0

    def read(self, size: int) -> bytes:
        self.held += size
        if self.held > MAX_RECORD:
            raise KuzError(f"{self._path} has a sentence, or a stretch without one, of {TOO_LONG}")
        return self._file.read(size)


class XmlSentence(NamedTuple):
    """A sentence, with its cues of all kinds.

    Attributes:
        label: Its `certainty`, or else whether it has a cue other than a negation.
        document: The number of its document in the file, from 0.
        document_name: That document's `DocID`, if it has one.
    """

    id: str
    text: str
    label: str
    cues: tuple[Cue, ...]
    document: int
    document_name: str

    def doc(self, path: Path) -> str:
        """Return its document's name, or else that document's place in the file at `path`."""
        return self.document_name or f"{path.name}:{self.document}"


def read_xml(path: Path) -> Iterator[Record]:
    """Yield `id`, `text`, `label`, `cues` (the offsets of those that hedge) and `doc`."""
    for number, found in enumerate(read_xml_sentences(path), 1):
        cues = [(cue.start, cue.end) for cue in found.cues if cue.kind != NEGATION]
        fields = {"id": found.id, "text": found.text, "label": found.label, "cues": cues}
        yield number, fields | {"doc": f"{path.name}:{found.document}"}


def read_xml_sentences(path: Path) -> Iterator[XmlSentence]:
    """Yield each sentence of a file, in constant memory."""
    documents, sentences, name = 0, 0, ""
    try:
        with open_bytes(path) as file:
            for element in _finished(_Metered(file, path), path):
                if _tag(element) == "sentence":
                    sentences += 1
                    yield _sentence(element, documents, name)
                elif _tag(element) == "docid":
                    name = (element.text or "").strip()
                elif _tag(element) == "document":
                    documents, name = documents + 1, ""
    except DefusedXmlException as error:
        raise KuzError(f"{path} declares XML entities, which is unsafe. Remove them.") from error
    except KuzError:
        raise
    except (ParseError, LookupError, ValueError) as error:
        raise KuzError(f"{path} is not well-formed XML ({error}). Mend it there.") from error
    if not sentences:
        raise KuzError(f"{path} has no <sentence> elements. Give corpus XML, or plain text.")


def _finished(file: _Metered, path: Path) -> Iterator[Element]:
    """Yield each element that is not within a sentence when it ends, and then forget it."""
    parents: list[Element] = []
    open_sentences = 0
    for event, element in iterparse(file, ("start", "end")):
        is_sentence = _tag(element) == "sentence"
        if event == "start":
            parents.append(element)
            if is_sentence:
                open_sentences += 1
            if len(parents) > _MAX_DEPTH:
                raise KuzError(f"{path} nests more than {_MAX_DEPTH:,} elements. Check the file.")
            continue
        parents.pop()
        if is_sentence:
            open_sentences -= 1
        if not open_sentences:
            yield element
            if is_sentence:
                file.held = 0
            if parents:
                parents[-1].remove(element)


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2].lower()


def _attribute(element: Element, name: str, default: str) -> str:
    return next((v for k, v in element.items() if k.lower() == name), default).strip().lower()


def _sentence(sentence: Element, document: int, document_name: str) -> XmlSentence:
    text, ranges = _text_and_ranges(sentence)
    spans = [(element, Span(text[start:end], start, end)) for element, start, end in ranges]
    scopes = {_attribute(e, "id", ""): span for e, span in spans if _tag(e) == "xcope"}
    cues = [
        Cue(span.text, span.start, span.end, _kind(element), scope=_scope(element, span, scopes))
        for element, span in spans
        if _tag(element) in ("cue", "ccue")
    ]
    hedged = any(cue.kind != NEGATION for cue in cues)
    label = _attribute(sentence, "certainty", "uncertain" if hedged else "certain")
    in_order = tuple(sorted(cues, key=lambda cue: (cue.start, cue.end)))
    return XmlSentence(sentence.get("id", ""), text, label, in_order, document, document_name)


def _text_and_ranges(sentence: Element) -> tuple[str, list[tuple[Element, int, int]]]:
    """Return a sentence's text, and the start and end of each element in it."""
    parts, length, ranges = [], 0, []
    # Each entry is an element to open, text to add, or an element to close with its start.
    pending: list[Element | str | tuple[Element, int]] = [sentence]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            parts.append(item)
            length += len(item)
        elif isinstance(item, tuple):
            ranges.append((*item, length))
        else:
            pending.append((item, length))
            for child in reversed(item):
                pending += [child.tail or "", child]
            pending.append(item.text or "")
    return "".join(parts), ranges


def _scope(cue: Element, span: Span, scopes: dict[str, Span]) -> Span | None:
    """Return the scope that a cue's `ref` names, or else the innermost one around the cue."""
    around = {name: s for name, s in scopes.items() if s.start <= span.start and span.end <= s.end}
    innermost = min(around.values(), key=lambda scope: len(scope.text), default=None)
    return around.get(_attribute(cue, "ref", ""), innermost)


def _kind(cue: Element) -> str | None:
    name = _attribute(cue, "type", "")
    return next((kind for part, kind in _KINDS.items() if part in name), name or None)
