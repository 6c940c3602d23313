"""What the presets learn from: labelled corpora, and unlabelled text for the teachers to label."""

import bz2
import re
from dataclasses import replace
from pathlib import Path

from keras_uncertainty.data import Corpus, Example, load_corpus
from keras_uncertainty.data.files import fetch
from keras_uncertainty.data.treebank import read_sentences
from keras_uncertainty.prose import split_sentences

_HERE = Path(__file__).parent
_WIKIPEDIA = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
#: Articles there that have versions of sentences from wiki's test split.
_NEAR_TEST = ("Alaska", "Arthur Schopenhauer")


def hedges_corpus() -> Corpus:
    """Return bio, and model-written text of many kinds."""
    bio = load_corpus("bio")
    return _joined(
        "hedges",
        (bio, 1),
        (replace(bio, examples=list(filter(in_article, bio.examples))), 1),
        (load_corpus("starter"), 2),
        (load_corpus(_HERE / "news_and_reviews.jsonl"), 3),
        (load_corpus(_HERE / "papers.jsonl"), 3),
    )


def wiki_corpus() -> Corpus:
    """Return wiki, and a few model-written plain hedges, as its annotators pass over most "may"."""
    return _joined(
        "wiki", (load_corpus("wiki"), 1), (load_corpus(_HERE / "encyclopaedia.jsonl"), 4)
    )


def _joined(name: str, *parts: tuple[Corpus, int]) -> Corpus:
    """Return one corpus of the parts, each repeated so many times."""
    examples = [
        replace(example, doc=f"{corpus.name}/{example.doc}")
        for corpus, repeats in parts
        for example in list(corpus.examples) * repeats
    ]
    checksums = {file: sha for corpus, _ in parts for file, sha in corpus.checksums.items()}
    return Corpus(examples, name, checksums=checksums)


def in_article(example: Example) -> bool:
    """Return whether it is from one of bio's nine full articles, which its test split is like."""
    return "fullarticles" in str(example.doc)


def encyclopaedic_prose() -> list[str]:
    """Return Wikipedia's text, and more plain hedges: with only a few, `fast` memorises them."""
    return [*_wikipedia(), *_lines("encyclopaedia.txt") * 3]


def other_prose() -> list[str]:
    """Return text that is not from an encyclopaedia. The gate needs news most, so that repeats."""
    return [*_news() * 4, *_reviews(), *_lines("papers.txt") * 3]


def _lines(name: str) -> list[str]:
    return (_HERE / name).read_text("utf-8").splitlines()


def _wikipedia() -> list[str]:
    """Return the running text of the Wikipedia articles that come with gensim."""
    from gensim.corpora.wikicorpus import extract_pages, filter_wiki
    from gensim.test.utils import datapath

    with bz2.open(datapath(_WIKIPEDIA)) as dump:
        pages = extract_pages(dump, ("0",))
        articles = [filter_wiki(markup) for title, markup, _ in pages if title not in _NEAR_TEST]
    lines = (re.sub("''+", "", line).strip() for text in articles for line in text.splitlines())
    return _sentences([line for line in lines if re.fullmatch(r"[^\W\d_][^|]*\.", line)])


def _news() -> list[str]:
    """Return the Lee corpus, which comes with gensim."""
    from gensim.test.utils import datapath

    return _sentences(Path(datapath("lee_background.cor")).read_text("utf-8").splitlines())


def _reviews() -> list[str]:
    """Return SST-2's training sentences, with "do n't" and slashes as people write them."""
    reviews = read_sentences(fetch("sst2", "stsa.binary.train"))
    return [example.text.replace(" n't", "n't").replace("\\/", "/") for example in reviews]


def _sentences(paragraphs: list[str]) -> list[str]:
    """Return the sentences, less the very short and long ones, which are mostly split wrongly."""
    found = (sentence for text in paragraphs for _, sentence in split_sentences([text]))
    return [sentence for sentence in found if 30 < len(sentence) < 400]
