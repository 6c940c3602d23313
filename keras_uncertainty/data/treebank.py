"""The files of the Stanford Sentiment Treebank, as two classes and as five."""

import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from keras_uncertainty.data.example import Example

GRADES = ("very negative", "negative", "neutral", "positive", "very positive")


def read_sentences(path: Path) -> list[Example]:
    """Read lines of `label text`."""
    rows = (line.split(" ", 1) for line in path.read_text("utf-8").strip().split("\n"))
    return [Example(text, int(label)) for label, text in rows]


def graded_sentences(archive: Path, split: str) -> list[Example]:
    """Return the whole sentences of `"train"`, `"dev"` or `"test"`, with their grades."""
    return [list(_phrases(tree))[-1] for tree in _trees(archive, split)]


def graded_phrases(archive: Path) -> Counter[Example]:
    """Count the phrases of the training trees, whole sentences included."""
    return Counter(phrase for tree in _trees(archive, "train") for phrase in _phrases(tree))


def polar_phrases(archive: Path) -> Counter[Example]:
    """Count the training phrases that are not neutral. Class 1 is the two positive grades."""
    neutral, phrases = GRADES.index("neutral"), Counter[Example]()
    for phrase, count in graded_phrases(archive).items():
        if phrase.label != neutral:
            phrases[Example(phrase.text, int(phrase.label > neutral))] += count
    return phrases


def _trees(archive: Path, split: str) -> list[str]:
    with zipfile.ZipFile(archive) as files:
        text = files.read(f"trees/{split}.txt").decode()
    return text.lower().replace("\\", "").strip().split("\n")


def _phrases(tree: str) -> Iterator[Example]:
    """Yield the phrases of a tree such as `(3 (2 a) (3 gem))`. The whole sentence comes last."""
    words: list[str] = []
    open_nodes: list[tuple[int, int]] = []
    for grade, word in re.findall(r"\((\d) |([^()]*)\) ?", tree):
        if grade:
            open_nodes.append((int(grade), len(words)))
            continue
        if word:
            words.append(word)
        label, start = open_nodes.pop()
        yield Example(" ".join(words[start:]), label)
