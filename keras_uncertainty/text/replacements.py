"""The table that gives every spelling of a word its plain form.

Core TensorFlow has no Unicode normalisation, so one finite table serves both Python and the
exported graph. A model stores its table, so a change here never reaches a trained model.
"""

import unicodedata
from functools import cache
from itertools import chain

_SPACES = [
    *range(0x20),
    *range(0x7F, 0xA1),
    0x1680,
    *range(0x2000, 0x200B),
    *(0x2028, 0x2029, 0x202F, 0x205F, 0x3000),
]
_INVISIBLE = [
    0xAD,  # soft hyphen
    *range(0x300, 0x370),  # combining accents
    *range(0x200B, 0x2010),  # zero-width and direction marks
    *range(0x202A, 0x202F),
    *range(0x2060, 0x206A),
    *range(0xFE00, 0xFE10),  # variation selectors
    0xFEFF,
]
# TensorFlow cannot encode these, and writes U+FFFD in their place.
_NONCHARACTERS = [
    *range(0xFDD0, 0xFDF0),
    *(plane + last for plane in range(0, 0x110000, 0x10000) for last in (0xFFFE, 0xFFFF)),
]
_DECOMPOSED_BLOCKS = [
    range(0x41, 0x5B),  # A to Z
    range(0xA1, 0x250),  # Latin-1 and Latin Extended
    range(0x370, 0x557),  # Greek, Cyrillic and Armenian
    range(0x1E00, 0x1F00),  # Latin Extended Additional
    range(0x2024, 0x2027),  # ellipses
    range(0x2070, 0x208F),  # superscripts and subscripts
    (0x2126, 0x212A, 0x212B),  # ohm, kelvin and ångström
    range(0xFB00, 0xFB07),  # ligatures
    range(0xFF01, 0xFF5F),  # full-width ASCII
]
_LOOKALIKES = {
    "'": "`´ʹʼ‘’‚‛′‹›",
    '"': "“”„‟″«»",
    "-": "‐‑‒–—―−﹘﹣",
    "/": "⁄",
    "ae": "æ",
    "d": "đð",
    "i": "ı",
    "l": "ł",
    "o": "ø",
    "oe": "œ",
    "ss": "ß",
    "σ": "ς",
}
_TREEBANK = {
    "-lrb-": "(",
    "-rrb-": ")",
    "-lsb-": "[",
    "-rsb-": "]",
    "-lcb-": "{",
    "-rcb-": "}",
    "''": '"',
    "--": "-",
}


@cache
def default_replacements() -> dict[str, str]:
    """Return the table: single characters first, then the treebank's names for whole tokens."""
    table = {
        **dict.fromkeys(map(chr, _SPACES), " "),
        **dict.fromkeys(map(chr, _INVISIBLE), ""),
        **dict.fromkeys(map(chr, _NONCHARACTERS), "\ufffd"),
        **{character: plain for plain, group in _LOOKALIKES.items() for character in group},
    }
    fixed = str.maketrans(table)
    for character in map(chr, chain(*_DECOMPOSED_BLOCKS)):
        plain = unicodedata.normalize("NFKD", character).lower().translate(fixed)
        if plain != character:
            table.setdefault(character, plain)
    return table | _TREEBANK


@cache
def cased_replacements() -> dict[str, str]:
    """Return the same table, in which a Latin capital stays one: "É" becomes "E"."""
    table = {
        spelling: plain.upper() if spelling.isupper() and plain.isascii() else plain
        for spelling, plain in default_replacements().items()
    }
    table |= {name.upper(): plain for name, plain in _TREEBANK.items()}
    return {spelling: plain for spelling, plain in table.items() if spelling != plain}
