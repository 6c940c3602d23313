"""Sentence splitters on documents rebuilt from corpora's sentences, for docs/documents.md.

It needs `pip install blingfire nupunkt pysbd sentence-splitter syntok`, and `domains/news.jsonl`
under `KUZ_DATA_DIR`. With `--all` it also runs the three slow libraries, which takes minutes;
otherwise their rows stay as they were.
"""

import json
import re
import sys
import textwrap
import time
from collections import Counter
from collections.abc import Callable, Iterable
from importlib.metadata import version
from itertools import groupby
from typing import NamedTuple

from publishing import results_file, save_results, update_page

from keras_uncertainty.data import Example, load_corpus
from keras_uncertainty.data.files import corpus_folder
from keras_uncertainty.prose import split_sentences
from keras_uncertainty.zoo.experiments.tables import markdown_table

Splitter = Callable[[str], Iterable[str]]

PARAGRAPH, WIDTH, ITEMS = 12, 72, 5
SLOW = ("sentence-splitter", "pysbd", "syntok")
_MARKER = re.compile(r"^(?:-|\d\.) ")


class Document(NamedTuple):
    text: str
    sentences: list[str]


def libraries() -> dict[str, Splitter]:
    import blingfire
    import nupunkt
    import pysbd
    import sentencex
    from sentence_splitter import SentenceSplitter
    from syntok import segmenter

    return {
        "sentencex": lambda text: sentencex.segment("en", text),
        "blingfire": lambda text: blingfire.text_to_sentences(text).split("\n"),
        "nupunkt": nupunkt.sent_tokenize,
        "sentence-splitter": SentenceSplitter("en").split,
        "pysbd": pysbd.Segmenter(clean=False).segment,
        "syntok": lambda text: (
            "".join(token.spacing + token.value for token in sentence)
            for paragraph in segmenter.analyze(text)
            for sentence in paragraph
        ),
    }


def kuz(text: str) -> Iterable[str]:
    return (sentence for _, sentence in split_sentences([text]))


def paragraphs(examples: Iterable[Example]) -> list[list[str]]:
    """Return runs of sentences. One without a final mark is a heading, and ends its run."""
    found: list[list[str]] = []
    for _, of_one_document in groupby(examples, lambda example: example.doc):
        found.append([])
        for text in filter(None, (" ".join(example.text.split()) for example in of_one_document)):
            found[-1].append(text)
            if text.rstrip("\"'”’)")[-1:] not in ".?!" or len(found[-1]) == PARAGRAPH:
                found.append([])
    return list(filter(None, found))


def documents(
    runs: list[list[str]], between: str = "\n\n", write: Callable[[list[str]], str] = " ".join
) -> list[Document]:
    """Return documents of ten paragraphs each."""
    groups = (runs[i : i + 10] for i in range(0, len(runs), 10))
    return [
        Document(between.join(map(write, group)), [s for run in group for s in run])
        for group in groups
    ]


def wrapped(run: list[str]) -> str:
    return textwrap.fill(" ".join(run), WIDTH, break_long_words=False, break_on_hyphens=False)


def listed(run: list[str]) -> str:
    """Write a list, with numbers or dashes."""
    return "\n".join(f"{i}. {s}" if len(run[0]) % 2 else f"- {s}" for i, s in enumerate(run, 1))


def cases() -> dict[str, list[Document]]:
    bio, wiki = (paragraphs(load_corpus(name).examples) for name in ("bio", "wiki"))
    news = paragraphs(load_corpus(corpus_folder("domains") / "news.jsonl").examples)
    plain = [[s for s in run if s[-1] == "." and not re.search("[\"'`]", s)] for run in news]
    plain = [run[:ITEMS] for run in plain if len(run) > 1]
    return {
        "Papers": documents(bio),
        "Papers, wrapped": documents(bio, write=wrapped),
        "Wikipedia": documents(wiki),
        "Wikipedia, no empty lines": documents(wiki, "\n"),
        "News": documents(news),
        "Lists": documents([[s[:-1] for s in run] for run in plain], write=listed),
        "Quotations": documents([[f'"{run[0]}', *run[1:-1], f'{run[-1]}"'] for run in plain]),
    }


def f1(split: Splitter, gold: list[Document]) -> float:
    """Return the F1 of whole sentences, white space and a list's markers aside."""

    def counted(sentences: Iterable[str]) -> Counter[str]:
        return Counter(_MARKER.sub("", " ".join(s.split())) for s in sentences if s.strip())

    hits = total = 0
    for document in gold:
        found = counted(split(document.text))
        hits += (found & counted(document.sentences)).total()
        total += found.total() + len(document.sentences)
    return 2 * hits / total


def measure(split: Splitter, gold: dict[str, list[Document]]) -> dict[str, float]:
    start = time.process_time()
    scores = {case: f1(split, texts) for case, texts in gold.items()}
    sentences = sum(len(document.sentences) for texts in gold.values() for document in texts)
    return scores | {"rate": sentences / (time.process_time() - start)}


if __name__ == "__main__":
    gold, earlier = cases(), json.loads(results_file("splitters").read_text())
    results = {"`kuz`": measure(kuz, gold)}
    for library, split in libraries().items():
        name = f"{library} {version(library)}"
        is_kept = library in SLOW and "--all" not in sys.argv
        results[name] = earlier[name] if is_kept else measure(split, gold)
    save_results("splitters", results)
    rows = (
        [name, *(f"{100 * row[case]:.1f}" for case in gold), f"{round(row['rate'], -2):,.0f}"]
        for name, row in results.items()
    )
    header = ["Splitter", *gold, "Sentences a second"]
    update_page("splitters", "docs/documents.md", markdown_table(header, rows))
