"""From labels as a file spells them to the numbers and the names of the classes."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from keras_uncertainty.data.records import ReadOptions
from keras_uncertainty.errors import KuzError

log = logging.getLogger(__name__)

HEDGE_LABELS = ("certain", "uncertain")
USUAL_LABELS = {
    **dict.fromkeys(("0", "0.0", "false", "certain"), 0),
    **dict.fromkeys(("1", "1.0", "true", "uncertain"), 1),
}
#: More different labels than this are most likely the wrong column, such as one of scores.
MOST_CLASSES = 200
#: In a file that has 0 and 1, other labels count as typing errors unless one occurs this often.
_LEAST_OF_A_CLASS = 5
#: What R, pandas and spreadsheets write where a label is missing. None of these is a class.
_MISSING = ("na", "n/a", "#n/a", "<na>", "nan", "null")
_NUMBER = re.compile(r"[-+]?\d{1,15}(\.\d+)?")


class Classes(NamedTuple):
    """The classes of a file.

    Attributes:
        names: The name of each class.
        numbers: The class of each label that the file may have, in lower case.
        remedy: The end of the error message for any other label.
    """

    names: tuple[str, ...]
    numbers: dict[str, int]
    remedy: str = (
        "is not 0/1, true/false or certain/uncertain. Mend it, name class 1 with "
        "--positive-label, or name all classes with --classes."
    )


def find_classes(source: Path, spellings: Sequence[str], options: ReadOptions) -> Classes:
    """Return the classes that the options name, or else those that the labels show."""
    if options.classes:
        return _named(tuple(options.classes), spellings)
    if options.positive_label is not None:
        return _positive_and_other(source, spellings, options.positive_label.strip().lower())
    counts = Counter(_plain(label) for label in spellings if label not in _MISSING)
    unusual = [count for label, count in counts.items() if label not in USUAL_LABELS]
    usual_classes = {USUAL_LABELS[label] for label in counts if label in USUAL_LABELS}
    are_slips = len(usual_classes) == 2 and max(unusual, default=0) < _LEAST_OF_A_CLASS
    if len(usual_classes) + len(unusual) <= 2 or are_slips:
        return Classes(HEDGE_LABELS, USUAL_LABELS)
    if len(counts) > MOST_CLASSES:
        raise KuzError(
            f"{source} has {len(counts):,} different labels, and the limit is {MOST_CLASSES} "
            "classes. Check --label-column."
        )
    are_numbers = all(map(_NUMBER.fullmatch, counts))
    names = tuple(sorted(counts, key=float) if are_numbers else sorted(counts))
    sizes = ", ".join(f"{name!r} ({counts[name]:,})" for name in names)
    log.info("%s has %d classes: %s.", source, len(names), sizes)
    return _named(names, spellings)


def _named(names: tuple[str, ...], spellings: Sequence[str]) -> Classes:
    """Match labels with these names. Unless the names are numbers, a class's number will do too."""
    known = {_plain(name.strip().lower()): number for number, name in enumerate(names)}
    if not any(map(_NUMBER.fullmatch, known)):
        known |= {str(number): number for number in range(len(names))}
    numbers = {label: known[_plain(label)] for label in {*spellings} if _plain(label) in known}
    return Classes(names, numbers, f"is none of the classes ({', '.join(names)}). Mend it.")


def _positive_and_other(source: Path, spellings: Sequence[str], positive: str) -> Classes:
    others = sorted({*spellings} - {positive})
    if len(others) > 1:
        raise KuzError(
            f"{source} must have one label besides {positive!r}, but has {others[:5]}. "
            "Check --positive-label, or leave it out for more than two classes."
        )
    negative = others[0] if others else f"not {positive}"
    return Classes((negative, positive), {negative: 0, positive: 1})


def _plain(label: str) -> str:
    """Return a whole number without the ".0" that a spreadsheet may have given it."""
    return label.removesuffix(".0") if _NUMBER.fullmatch(label) else label
