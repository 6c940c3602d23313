"""From tokens and their tags, such as `B-Hedge I-Hedge O`, to a sentence and its spans."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from keras_uncertainty.spans import Cue

#: The prefixes of BIO, BIOES and BILOU, and then any type.
_PREFIXED = re.compile(r"([BIESLU])(?:[-_](\S.*))?", re.IGNORECASE)
_OUTSIDE = ("O", "o", "0", "_", "-")
#: The treebanks' tokens that are written together with the word before them.
_CLITIC = re.compile(r"n['’]t|['’](?:s|m|d|re|ve|ll)", re.IGNORECASE)
_QUOTES = {"``": '"', "''": '"', "-LRB-": "(", "-RRB-": ")"}


class BadToken(ValueError):
    """A token or a tag that cannot be read. The message ends with the remedy."""

    def __init__(self, index: int, message: str) -> None:
        super().__init__(message)
        self.index = index


class Tokens(NamedTuple):
    """A sentence, and the `[start, end)` code points of each of its tokens."""

    text: str
    offsets: list[tuple[int, int]]


def is_plainly_a_tag(cell: str) -> bool:
    """Return whether this is `O` or has a prefix. A bare type could as well be a word."""
    return cell in ("O", "o") or bool(_PREFIXED.fullmatch(cell))


def join_tokens(tokens: Sequence[str]) -> Tokens:
    """Put spaces between the tokens, but make one word of "did" and "n't", as prose has it."""
    text, offsets = "", []
    for token in map(str.strip, tokens):
        if text and token and not _CLITIC.fullmatch(token):
            text += " "
        offsets.append((len(text), len(text) + len(token)))
        text += token
    return Tokens(text, offsets)


def find_tokens(tokens: Sequence[str], text: str) -> Tokens:
    """Find the tokens, one after another, in the sentence that they were made of."""
    offsets, end = [], 0
    for index, token in enumerate(map(str.strip, tokens)):
        start = len(text) - len(text[end:].lstrip())
        spelling = token if text.startswith(token, start) else _QUOTES.get(token, token)
        end = start + len(spelling)
        if text[start:end].lower() != spelling.lower():
            raise BadToken(
                index,
                f"the token {token!r} is not next in the text, which goes on with "
                f"{text[start : start + 20]!r}. Mend it, or leave out the text.",
            )
        offsets.append((start, end))
    return Tokens(text, offsets)


def has_prefixes(tags: Iterable[str]) -> bool:
    return any(map(_PREFIXED.fullmatch, tags))


def tagged_spans(tokens: Tokens, tags: Sequence[str], prefixed: bool = False) -> Iterator[Cue]:
    """Yield the spans that the tags mark, each with its type as its `kind`.

    A span starts at `B-`, `S-` or `U-`, or wherever the type changes. So tags may also be bare
    types, and `1` is a cue without a type.

    Args:
        prefixed: Whether other sentences' tags have prefixes, so that a bare type is a slip.
    """
    spans: list[list[int]] = []
    types: list[str | None] = []
    prefixed, is_open = prefixed or has_prefixes(tags), False
    for index, tag in enumerate(tags):
        if tag in _OUTSIDE:
            is_open = False
            continue
        prefix, type_name = _read_tag(index, tag, prefixed)
        if is_open and prefix in "IEL" and type_name == types[-1]:
            spans[-1][1] = tokens.offsets[index][1]
        else:
            spans.append(list(tokens.offsets[index]))
            types.append(type_name)
        is_open = prefix in "BI"
    for (start, end), type_name in zip(spans, types, strict=True):
        if start < end:
            yield Cue(tokens.text[start:end], start, end, type_name)


def _read_tag(index: int, tag: str, prefixed: bool) -> tuple[str, str | None]:
    """Return a tag's prefix, and its type if it has one."""
    if match := _PREFIXED.fullmatch(tag):
        return match[1].upper(), match[2]
    if tag == "1":
        return "I", None
    if tag.lstrip("-").isdecimal():
        raise BadToken(
            index,
            f"the tag {tag} is a number, whose meaning the file does not give. Write the tags' "
            "names, such as B-Hedge, I-Hedge and O.",
        )
    if prefixed or not tag:
        raise BadToken(index, f"{tag!r} is no tag. Write O, or B- or I- and a type.")
    return "I", tag
