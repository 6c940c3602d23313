"""Users' text stays text: never an escape code, a formula or markup."""

import re

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_XML = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\r": "&#13;"})
_NUMBER = re.compile(r"[+-][0-9]+([.,][0-9]+)?([eE][+-]?[0-9]+)?")


def printable(text: str) -> str:
    """Spell out the characters that would steer a terminal."""
    return _UNPRINTABLE.sub(_spell, text)


def spreadsheet_safe(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run. A signed number is safe."""
    risky = text.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text)
    return f"'{text}" if risky else text


def xml_text(text: str) -> str:
    """Escape markup, and spell out the characters that XML cannot hold."""
    return _NOT_XML.sub(_spell, text).translate(_XML)


def _spell(match: re.Match[str]) -> str:
    return ascii(match[0])[1:-1]
