"""Making a case from a sample: the same one for the same seed."""

import random
from typing import NamedTuple

from fuzz.samples import NAMES, SLOT, members, pack

_TOKENS = [
    *(bytes([byte]) for byte in b"\"',;|\t\n\r \\<>/&[]{}():.*_`#$!-=0\0\xff\xc3"),
    *b'"" text label null NaN 1e999 99999999999999999999 \\ud800 <!-- --> ]]> &#0; ``` ::'.split(),
    *b"<sentence> </sentence> <p> </p> <cue> </cue> <table> <sup> __label__".split(),
    *(text.encode() for text in ("\r\n", "\n\n", "\n> ", "\n- ", "\n1. ", ". A", "\ufeff", "é")),
    *(text.encode() for text in ("\u2028", "\u2029", "\x85", "\x0c", "\xa0", "İ", "😀", "“", "²")),
]
_WORDS = [
    "may",
    "rain",
    "The",
    "bridge",
    "Dr.",
    "it.",
    "is.",
    "It",
    "12",
    "so?",
    "and",
    "E.",
    "no!",
]


class Case(NamedTuple):
    """A file's name and content. If it has `prose`, it is valid, and must give that back."""

    name: str
    content: bytes
    prose: str | None = None


def make_case(seed: int) -> Case:
    rng = random.Random(seed)
    name = rng.choice(NAMES)
    parts = members(name)
    if rng.random() < 0.1:
        prose = " ".join(["The", *rng.choices(_WORDS, k=rng.randrange(1, 30)), "end."])
        parts = {path: part.replace(SLOT.encode(), prose.encode()) for path, part in parts.items()}
        return Case(name, pack(parts), prose)
    if rng.random() < 0.1:
        return Case(name, _mutate(rng, pack(parts)))
    main = [path for path, part in parts.items() if SLOT.encode() in part or "sheet" in path]
    path = rng.choice(main if rng.random() < 0.7 else list(parts))
    return Case(name, pack(parts | {path: _mutate(rng, parts[path])}))


def _mutate(rng: random.Random, content: bytes) -> bytes:
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        start = rng.randrange(len(content) + 1)
        end = min(start + rng.choice([0, 0, 1, 2, 5, 30]), len(content))
        other = rng.randrange(len(content) + 1)
        new = rng.choice([b"", rng.choice(_TOKENS), rng.choice(_TOKENS), content[other:][:20]])
        if rng.random() < 0.004:  # A long run shows work that grows faster than the input.
            new = (new + rng.choice([b"", *_TOKENS])) * 10_000
        content = content[:start] + new + content[end:]
    return content
