"""The XML of CoNLL-2010 (tasks 1 and 2), BioScope and the Szeged Uncertainty Corpus."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from keras_uncertainty.data.records import Record
from keras_uncertainty.data.sources import MAX_RECORD, TOO_LONG, open_bytes
from keras_uncertainty.errors import KuzError

#: The most elements within each other. The corpora have about ten.
_MAX_DEPTH = 1000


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


def read_xml(path: Path) -> Iterator[Record]:
    """Yield `id`, `text`, `label`, `cues` and `doc` for each sentence."""
    documents = sentences = 0
    try:
        with open_bytes(path) as file:
            for element in _finished(_Metered(file, path), path):
                if _tag(element) == "sentence":
                    sentences += 1
                    yield sentences, _sentence(element) | {"doc": f"{path.name}:{documents}"}
                elif _tag(element) == "document":
                    documents += 1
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
    within = 0
    for event, element in iterparse(file, ("start", "end")):
        is_sentence = _tag(element) == "sentence"
        if event == "start":
            parents.append(element)
            within += is_sentence
            if len(parents) > _MAX_DEPTH:
                raise KuzError(f"{path} nests more than {_MAX_DEPTH:,} elements. Check the file.")
            continue
        parents.pop()
        within -= is_sentence
        if not within:
            yield element
            file.held *= not is_sentence
            if parents:
                parents[-1].remove(element)


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2].lower()


def _attribute(element: Element, name: str, default: str) -> str:
    return next((v for k, v in element.items() if k.lower() == name), default).strip().lower()


def _sentence(sentence: Element) -> dict[str, Any]:
    text, cues = "", []
    # Each entry is an element to open, text to add, or the start of a cue to close.
    pending: list[Element | str | int] = [sentence]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            text += item
        elif isinstance(item, int):
            cues.append((item, len(text)))
        else:
            if _is_cue(item):
                pending.append(len(text))
            for child in reversed(item):
                pending += [child.tail or "", child]
            pending.append(item.text or "")
    label = _attribute(sentence, "certainty", "uncertain" if cues else "certain")
    return {"id": sentence.get("id", ""), "text": text, "label": label, "cues": sorted(cues)}


def _is_cue(element: Element) -> bool:
    """Return whether it marks speculation. BioScope marks negation with the same tag."""
    kind = _attribute(element, "type", "speculation")
    return _tag(element) in ("cue", "ccue") and not kind.startswith("negation")
