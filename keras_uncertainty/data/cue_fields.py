"""The cues in a record's fields: as offsets, as objects, as words, or as tags on tokens."""

import ast
import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from keras_uncertainty.spans import Cue, Span

#: The fields that may hold a tag for each of a record's `tokens`.
TAG_FIELDS = ("tags", "ner_tags", "bio_tags", "cue_tags", "labels", "bio")
_BAD_OFFSETS = (
    "cues must be words of the text, [start, end] offsets within the text, such as [[2, 5]], or "
    "objects with start, end, kind and a scope that contains the cue. Mend them, or leave the "
    "field empty."
)
_BETWEEN_PHRASES = re.compile(r"[,;|\n]")


class BadCues(ValueError):
    """Cues that cannot be read. The message ends with the remedy."""


def as_list(cell: Any) -> Any:
    """Return the list that a cell spells in JSON, or as pandas writes one; else the cell."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "null")):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return parse(cell.strip())
    return cell


def cue_items(cell: Any) -> Sequence[Any] | None:
    """Return the items of a field of cues, or `None` if it is empty or null."""
    items = as_list(cell)
    if isinstance(items, str) and not items.lstrip().startswith(("[", "{")):
        return [phrase for phrase in _BETWEEN_PHRASES.split(items) if phrase.strip()] or None
    if items is None or isinstance(items, list | tuple):
        return items
    raise BadCues(_BAD_OFFSETS)


def read_cues(items: Sequence[Any], text: str) -> list[Cue]:
    """Return the cues that the items give. Each `kind` is as the file writes it."""
    placed, phrases = [], []
    for item in items:
        fields = item if isinstance(item, dict) else {}
        kind = str(fields.get("kind") or fields.get("type") or "").strip() or None
        if isinstance(item, Cue):
            placed.append(item)
        elif isinstance(item, str):
            phrases.append((item, kind))
        elif isinstance(fields.get("text"), str) and not fields.keys() & {"start", "end", "scope"}:
            phrases.append((fields["text"], kind))
        else:
            span = _span(item, text)
            scope = None if fields.get("scope") is None else _span(fields["scope"], text)
            if scope and not (scope.start <= span.start and span.end <= scope.end):
                raise BadCues(_BAD_OFFSETS)
            placed.append(Cue(span.text, span.start, span.end, kind, scope=scope))
    return placed + _find_phrases(phrases, text)


def _span(item: Any, text: str) -> Span:
    try:
        start, end = map(int, (item["start"], item["end"]) if isinstance(item, dict) else item)
    except (ValueError, TypeError, KeyError, OverflowError) as error:
        raise BadCues(_BAD_OFFSETS) from error
    quote = item.get("text") if isinstance(item, dict) else None
    if not 0 <= start < end <= len(text) or quote not in (None, text[start:end]):
        raise BadCues(_BAD_OFFSETS)
    return Span(text[start:end], start, end)


def _find_phrases(phrases: list[tuple[str, str | None]], text: str) -> list[Cue]:
    """Return a cue for every occurrence of each phrase, except within a longer one."""
    cues: list[Cue] = []
    for phrase, kind in sorted(phrases, key=lambda pair: -len(pair[0])):
        if not phrase.strip():
            continue
        # In "It may rain in May", the cue "may" is only the word that is written so.
        found = list(_occurrences(phrase, text)) or list(_occurrences(phrase, text, re.IGNORECASE))
        if not found:
            raise BadCues(
                f"the cue {phrase.strip()[:60]!r} is not among the words of the text. Spell it as "
                "the text does, or give its [start, end] offsets."
            )
        for start, end in found:
            if not any(cue.start < end and start < cue.end for cue in cues):
                cues.append(Cue(text[start:end], start, end, kind))
    return sorted(cues, key=lambda cue: cue.start)


def _occurrences(phrase: str, text: str, flags: int = 0) -> Iterator[tuple[int, int]]:
    """Yield where the text has a phrase as whole words, whatever its spaces and apostrophes."""
    words = phrase.replace("’", "'").split()
    spellings = {
        r"\s+".join(re.escape(unicodedata.normalize(form, word)) for word in words)
        for form in ("NFC", "NFD")
    }
    # "n't" and punctuation are written together with the word before them.
    before = r"(?<!\w)" if words[0][0].isalnum() and words[0].lower() != "n't" else ""
    after = r"(?![\w\u0300-\u036f])" if words[-1][-1].isalnum() else ""
    pattern = f"{before}(?:{'|'.join(sorted(spellings))}){after}"
    return (match.span() for match in re.finditer(pattern, text.replace("’", "'"), flags))
