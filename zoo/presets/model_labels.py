"""Reading the model-labelled sentences in `labels/`, whose README describes both forms."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from keras_uncertainty.data import Annotation, Example
from keras_uncertainty.spans import NEGATION, SZEGED_KINDS, WEASEL, Cue, Span

LABELS = Path(__file__).with_name("labels")
_KINDS = {kind[0]: kind for kind in (*SZEGED_KINDS, NEGATION, WEASEL)}
_MARKUP = re.compile(r"\[|\]|\{(\w) ([^{}]+)\}")


def written_sentences() -> Iterator[Example]:
    """Yield the sentences that were written for the genres that have no open text."""
    for path in sorted(LABELS.glob("written/*.txt")):
        for line in path.read_text("utf-8").splitlines():
            yield _example(*parse_markup(line), doc=f"written/{path.stem}")


def labelled_everyday_text(texts: Iterable[str]) -> Iterator[Example]:
    """Yield those of the sentences that have labels here."""
    for text, cues in _look_up("everyday.txt", texts):
        yield _example(text, cues, doc="everyday")


def weasel_scopes(texts: Iterable[str]) -> Iterator[Example]:
    """Yield those of wiki's sentences whose cues were given scopes here."""
    for text, cues in _look_up("weasel_scopes.txt", texts):
        yield Example.annotated(text, Annotation((WEASEL,), 1, tuple(cues), model_labelled=True))


def parse_markup(line: str) -> tuple[str, list[Cue]]:
    """Return the text and the cues of a line such as `It [{p may} leak] in winter.`"""
    text, position, places = "", 0, []
    open_scopes: list[tuple[int, list[tuple[str, int, int]]]] = []
    for match in _MARKUP.finditer(line):
        text, position = text + line[position : match.start()], match.end()
        if match[0] == "[":
            open_scopes.append((len(text), []))
        elif match[0] == "]":
            start, cues = open_scopes.pop()
            places += [(*cue, start, len(text)) for cue in cues]
        else:
            open_scopes[-1][1].append((match[1], len(text), len(text) + len(match[2])))
            text += match[2]
    text += line[position:]
    return text, sorted((_cue(text, *place) for place in places), key=lambda cue: cue.start)


def _look_up(file: str, texts: Iterable[str]) -> Iterator[tuple[str, list[Cue]]]:
    lines = map(str.split, (LABELS / file).read_text("utf-8").splitlines())
    marks = {checksum: cues for checksum, *cues in lines}
    for text in texts:
        cues = marks.pop(hashlib.sha256(text.encode()).hexdigest()[:12], None)
        if cues is not None:
            parts = (re.split("[:-]", cue) for cue in cues)
            yield text, [_cue(text, letter, *map(int, offsets)) for letter, *offsets in parts]


def _cue(text: str, letter: str, start: int, end: int, scope_start: int, scope_end: int) -> Cue:
    scope = Span(text[scope_start:scope_end], scope_start, scope_end)
    return Cue(text[start:end], start, end, _KINDS[letter], scope=scope)


def _example(text: str, cues: list[Cue], doc: str) -> Example:
    def layer(*kinds: str) -> Annotation:
        own = tuple(cue for cue in cues if cue.kind in kinds)
        return Annotation(kinds, int(bool(own)), own, model_labelled=True)

    return Example.annotated(text, layer(*SZEGED_KINDS), layer(NEGATION), doc=doc)
