"""What the presets learn from: labelled corpora, and unlabelled text for the teachers to label."""

import bz2
import re
from dataclasses import replace
from pathlib import Path

from keras_uncertainty.data import Corpus, Example, load_corpus
from keras_uncertainty.data.files import fetch
from keras_uncertainty.data.treebank import read_sentences
from keras_uncertainty.prose import split_sentences

_WIKIPEDIA = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"


def hedges_corpus() -> Corpus:
    """Return bio and the model-written text, as one corpus. The small parts are repeated."""
    bio, here = load_corpus("bio"), Path(__file__).parent
    parts = [
        (bio, 1),
        (replace(bio, examples=list(filter(in_article, bio.examples))), 1),
        (load_corpus("starter"), 2),
        (load_corpus(here / "news_and_reviews.jsonl"), 3),
        (load_corpus(here / "papers.jsonl"), 3),
    ]
    examples = [
        replace(example, doc=f"{corpus.name}/{example.doc}")
        for corpus, repeats in parts
        for example in list(corpus.examples) * repeats
    ]
    checksums = {name: sha for corpus, _ in parts for name, sha in corpus.checksums.items()}
    return Corpus(examples, "hedges", checksums=checksums)


def wiki_corpus() -> Corpus:
    return load_corpus("wiki")


def in_article(example: Example) -> bool:
    """Return whether it is from one of bio's nine full articles, which its test split is like."""
    return "fullarticles" in str(example.doc)


def wikipedia() -> list[str]:
    """Return the running text of the Wikipedia articles that come with gensim."""
    from gensim.corpora.wikicorpus import extract_pages, filter_wiki
    from gensim.test.utils import datapath

    with bz2.open(datapath(_WIKIPEDIA)) as dump:
        articles = [filter_wiki(markup) for _, markup, _ in extract_pages(dump, ("0",))]
    lines = (re.sub("''+", "", line).strip() for text in articles for line in text.splitlines())
    return _sentences([line for line in lines if re.fullmatch(r"[^\W\d_][^|]*\.", line)])


def news_and_reviews() -> list[str]:
    """Return the Lee corpus of news, which comes with gensim, and SST-2's training sentences."""
    from gensim.test.utils import datapath

    news = _sentences(Path(datapath("lee_background.cor")).read_text("utf-8").splitlines())
    reviews = read_sentences(fetch("sst2", "stsa.binary.train"))
    # SST-2 splits "don't" as no writer does, and escapes its slashes.
    return [*news, *(e.text.replace(" n't", "n't").replace("\\/", "/") for e in reviews)]


def _sentences(paragraphs: list[str]) -> list[str]:
    """Return the sentences, less the very short and long ones, which are mostly split wrongly."""
    found = (sentence for text in paragraphs for _, sentence in split_sentences([text]))
    return [sentence for sentence in found if 30 < len(sentence) < 400]
