"""brat's standoff format: each `.txt` file has an `.ann` file that lists its spans."""

import logging
import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from keras_uncertainty.data.annotating import MarkedSentence
from keras_uncertainty.data.cue_types import CueTypes
from keras_uncertainty.data.records import ReadOptions
from keras_uncertainty.data.sources import is_undecoded
from keras_uncertainty.documents.files import MEGABYTE, read_bytes, unknown_encoding, wrong_encoding
from keras_uncertainty.documents.splitting import SentenceTooLong, split_sentences
from keras_uncertainty.errors import KuzError
from keras_uncertainty.spans import Cue, Span

log = logging.getLogger(__name__)

_MOST_BYTES = 20 * MEGABYTE
_SPAN = re.compile(r"(T\S*)\s+(\S+)\s+(\d{1,9} +\d{1,9}(?: *; *\d{1,9} +\d{1,9})*)\s+(.*)")
_LINK = re.compile(r"([RE]\S*)\s+(\S+)((?:\s+\S+:\S+)*)")
#: Attributes, normalisations, notes and equivalences say nothing about cues.
_OTHER_LINE = re.compile(r"(?:[AMN]\d\S*|#\S*|\*)\s")
_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")
#: The lines are the sentences if splitting them would add less than this share.
_FEW_MORE_SENTENCES = 0.2

Range = tuple[int, int]


class _TextBound(NamedTuple):
    """A span as its line gives it. brat lets one consist of several fragments."""

    line: int
    type: str
    fragments: list[Range]
    quote: str

    def words_in(self, text: str) -> str:
        return " ".join(text[start:end] for start, end in self.fragments)


class _Link(NamedTuple):
    """A relation, or an event's trigger and one of its arguments."""

    line: int
    name: str
    source: str
    target: str


class _Document(NamedTuple):
    path: Path
    text: str
    cues: Sequence[Cue]


def read_brat(
    annotation_files: Sequence[Path], root: Path, options: ReadOptions, cue_types: CueTypes
) -> list[MarkedSentence]:
    """Return the sentences of these `.ann` files. A file's path below `root` names its document."""
    documents, unused = [], set()
    for path in annotation_files:
        spans, links = _read_annotations(path, options.encoding)
        text = _matching_text(path, spans, options.encoding)
        scopes = [link for link in links if _is_scope(link, spans)]
        cues = cue_types.choose(_with_scopes(text, spans, scopes))
        documents.append(_Document(path, text, cues))
        starts = {cue.start for cue in cues}
        unused |= {link.name for link in links if spans[link.source].fragments[0][0] in starts}
    if unused and not any(cue.scope for document in documents for cue in document.cues):
        log.warning(
            "%s gives no scopes: only a relation with 'scope' in its name does, unlike %s.",
            root,
            " or ".join(sorted(unused)),
        )
    return [
        sentence
        for document, ranges in zip(documents, _split(documents, options.language), strict=True)
        for sentence in _sentences(document, ranges, root, cue_types)
    ]


def text_file(annotation_file: Path) -> Path:
    return annotation_file.with_suffix(".TXT" if annotation_file.suffix.isupper() else ".txt")


def _read_text(path: Path, encoding: str) -> str:
    """Return a file's text with its own line ends and any BOM, since the offsets may count them."""
    try:
        text = read_bytes(path, _MOST_BYTES).decode(encoding.removesuffix("-sig"))
    except LookupError as error:
        raise unknown_encoding(encoding) from error
    except UnicodeError as error:
        raise KuzError(f"{path} is {wrong_encoding(encoding)}") from error
    if is_undecoded(text):
        raise KuzError(f"{path} is {wrong_encoding(encoding)}")
    return text


def _read_annotations(path: Path, encoding: str) -> tuple[dict[str, _TextBound], list[_Link]]:
    """Return the spans by their ids, and the links. An event's id stands for its trigger."""
    spans: dict[str, _TextBound] = {}
    links, triggers = [], {}
    lines = re.split(r"\r\n?|\n", _read_text(path, encoding).removeprefix("\ufeff"))
    for number, line in enumerate(map(str.strip, lines), 1):
        if span := _SPAN.fullmatch(line):
            if span[1] in spans:
                raise KuzError(f"{path}, line {number}: a second {span[1]}. Give each its own id.")
            pairs = (fragment.split() for fragment in span[3].split(";"))
            fragments = [(int(start), int(end)) for start, end in pairs]
            spans[span[1]] = _TextBound(number, span[2], fragments, span[4])
        elif (link := _LINK.fullmatch(line)) and line[0] == "E" and ":" in link[2]:
            triggers[link[1]] = link[2].rpartition(":")[2]
            roles = (argument.rpartition(":") for argument in link[3].split())
            links += [_Link(number, role, link[1], target) for role, _, target in roles]
        elif link and line[0] == "R" and len(arguments := sorted(link[3].split())) == 2:
            links.append(_Link(number, link[2], *(a.rpartition(":")[2] for a in arguments)))
        elif line and not _OTHER_LINE.match(line):
            raise KuzError(
                f"{path}, line {number}: not a brat annotation, such as `T1<tab>Hedge 3 6<tab>may` "
                "or `R1<tab>Scope Arg1:T1 Arg2:T2`. Mend it."
            )
    resolved = []
    for line_number, name, *ends in links:
        source, target = (triggers.get(end, end) for end in ends)
        if source in spans and target in spans:
            resolved.append(_Link(line_number, name, source, target))
        elif "scope" in name.lower():
            missing = target if source in spans else source
            raise KuzError(f"{path}, line {line_number}: no span has the id {missing}. Mend it.")
    return spans, resolved


def _matching_text(path: Path, spans: dict[str, _TextBound], encoding: str) -> str:
    """Return the text in which every span has the words that its line quotes.

    Git and editors may later change the line ends, the BOM or the accents, and so the offsets.
    """
    if not text_file(path).is_file():
        raise KuzError(f"{path} has no {text_file(path).name} beside it. Put its text there.")
    saved = _read_text(text_file(path), encoding)
    faults = []
    for composed, line_end, bom in product((False, True), (None, "\n", "\r\n"), ("", " ")):
        text = bom + (_composed(saved) if composed else saved).removeprefix("\ufeff")
        text = re.sub(r"\r\n?|\n", line_end, text) if line_end else text
        wrong = [span for span in spans.values() if not _matches(span, text)]
        if not wrong:
            return text
        faults.append((len(wrong), wrong[0], text))
    _, span, text = min(faults, key=lambda fault: fault[0])
    found = span.words_in(text)
    raise KuzError(
        f"{path}, line {span.line}: {text_file(path).name} has {found[:60]!r} at these offsets, "
        f"not {span.quote[:60]!r}. Restore the text as it was annotated, or mend the offsets."
    )


def _matches(span: _TextBound, text: str) -> bool:
    is_within = all(start < end <= len(text) for start, end in span.fragments)
    return is_within and _composed(span.words_in(text)).split() == _composed(span.quote).split()


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _is_scope(link: _Link, spans: dict[str, _TextBound]) -> bool:
    names = (link.name, spans[link.source].type, spans[link.target].type)
    return any("scope" in name.lower() for name in names)


def _with_scopes(text: str, spans: dict[str, _TextBound], links: list[_Link]) -> Iterator[Cue]:
    """Yield each fragment of each span. Its scope reaches over all that is linked to the span."""
    linked: defaultdict[str, list[Range]] = defaultdict(list)
    for link in links:  # Corpora differ in which way the arrow points.
        linked[link.source] += spans[link.target].fragments
        linked[link.target] += spans[link.source].fragments
    for name, span in spans.items():
        edges = [edge for fragment in (*span.fragments, *linked[name]) for edge in fragment]
        scope = _trimmed(text, min(edges), max(edges)) if linked[name] else None
        for fragment in (_trimmed(text, *fragment) for fragment in span.fragments):
            if fragment.text:
                yield Cue(fragment.text, fragment.start, fragment.end, span.type, scope=scope)


def _trimmed(text: str, start: int, end: int) -> Span:
    words = text[start:end].strip()
    start = text.index(words, start)
    return Span(words, start, start + len(words))


def _split(documents: Sequence[_Document], language: str | None) -> list[list[Range]]:
    """Return each document's sentences: its lines, if the corpus has a sentence on each."""
    lines = [[line.span() for line in _LINE.finditer(document.text)] for document in documents]
    pairs = zip(documents, lines, strict=True)
    within_lines = sum(
        len(_split_prose(document.path, document.text[start:end], language))
        for document, own in pairs
        for start, end in own
    )
    if within_lines <= (1 + _FEW_MORE_SENTENCES) * sum(map(len, lines)):
        return lines
    log.info("Many lines hold several sentences, so the texts are split as prose.")
    return [_split_prose(document.path, document.text, language) for document in documents]


def _split_prose(path: Path, text: str, language: str | None) -> list[Range]:
    try:
        return [(start, start + len(found)) for start, found in split_sentences([text], language)]
    except SentenceTooLong as error:
        raise KuzError(f"{text_file(path)}: {error}") from error


def _sentences(
    document: _Document, ranges: list[Range], root: Path, cue_types: CueTypes
) -> Iterator[MarkedSentence]:
    """Yield a document's sentences. Those that a cue or its scope runs across become one."""
    reaches = [((cue.scope or cue).start, (cue.scope or cue).end) for cue in document.cues]
    joined: list[Range] = []
    for start, end in sorted([*ranges, *reaches]):
        if joined and start < joined[-1][1]:
            joined[-1] = (joined[-1][0], max(joined[-1][1], end))
        else:
            joined.append((start, end))
    cues: list[list[Cue]] = [[] for _ in joined]
    for cue in document.cues:
        index = bisect_right(joined, cue.start, key=lambda sentence: sentence[0]) - 1
        cues[index].append(_moved(cue, -joined[index][0]))
    name = document.path.relative_to(root).with_suffix("").as_posix()
    for (start, end), own in zip(joined, cues, strict=True):
        yield MarkedSentence(document.text[start:end], cue_types.label(own), tuple(own), name)


def _moved(cue: Cue, by: int) -> Cue:
    scope = cue.scope and Span(cue.scope.text, cue.scope.start + by, cue.scope.end + by)
    return Cue(cue.text, cue.start + by, cue.end + by, cue.kind, scope=scope)
