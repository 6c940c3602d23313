"""Sentence splitters on documents rebuilt from bio's training split, for docs/predicting.md.

It needs `pip install blingfire nupunkt pysbd sentence-splitter syntok`.
"""

import textwrap
import time
from collections import Counter
from collections.abc import Callable, Iterable
from importlib.metadata import version
from itertools import groupby

import blingfire
import nupunkt
import pysbd
import sentencex
from publishing import save_results, update_page
from sentence_splitter import SentenceSplitter
from syntok import segmenter

from keras_uncertainty.data import load_corpus
from keras_uncertainty.prose import split_sentences
from keras_uncertainty.zoo.experiments.tables import markdown_table

Splitter = Callable[[str], Iterable[str]]

PARAGRAPH, WIDTH = 12, 72
LIBRARIES: dict[str, Splitter] = {
    "blingfire": lambda text: blingfire.text_to_sentences(text).split("\n"),
    "sentencex": lambda text: sentencex.segment("en", text),
    "sentence-splitter": SentenceSplitter("en").split,
    "nupunkt": nupunkt.sent_tokenize,
    "pysbd": pysbd.Segmenter(clean=False).segment,
    "syntok": lambda text: (
        "".join(token.spacing + token.value for token in sentence)
        for paragraph in segmenter.analyze(text)
        for sentence in paragraph
    ),
}


def paragraphs() -> list[list[str]]:
    """Return runs of sentences. One without a final mark is a heading, and ends its run."""
    found: list[list[str]] = []
    for _, examples in groupby(load_corpus("bio").examples, lambda example: example.doc):
        found.append([])
        for text in filter(None, (" ".join(example.text.split()) for example in examples)):
            found[-1].append(text)
            if text[-1] not in ".?!" or len(found[-1]) == PARAGRAPH:
                found.append([])
    return list(filter(None, found))


def f1(split: Splitter, gold: list[list[str]], wrap: bool) -> float:
    """Return the F1 of whole sentences, white space aside."""
    hits = total = 0
    for sentences in gold:
        text = " ".join(sentences)
        if wrap:
            text = textwrap.fill(text, WIDTH, break_long_words=False, break_on_hyphens=False)
        found = Counter(" ".join(s.split()) for s in split(text) if s.strip())
        hits += (found & Counter(sentences)).total()
        total += found.total() + len(sentences)
    return 2 * hits / total


if __name__ == "__main__":
    gold, results = paragraphs(), {}
    splitters = {f"{name} {version(name)}": split for name, split in LIBRARIES.items()}
    splitters["`kuz`: sentencex, line breaks as spaces"] = lambda text: (
        sentence for _, sentence in split_sentences([text])
    )
    for name, split in splitters.items():
        start = time.process_time()
        plain = f1(split, gold, wrap=False)
        rate = sum(map(len, gold)) / (time.process_time() - start)
        results[name] = {"plain": plain, "wrapped": f1(split, gold, wrap=True), "rate": rate}
    save_results("splitters", results)
    fastest = max(row["rate"] for row in results.values())
    rows = (
        [
            name,
            f"{100 * r['plain']:.1f}",
            f"{100 * r['wrapped']:.1f}",
            f"{fastest / r['rate']:.0f}×",
        ]
        for name, r in results.items()
    )
    header = ["Splitter", "F1", f"F1, wrapped at {WIDTH} columns", "Time, against the fastest"]
    update_page("splitters", "docs/predicting.md", markdown_table(header, rows))
