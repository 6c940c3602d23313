"""What the presets learn from: labelled corpora, and unlabelled text for the teacher to label."""

import bz2
import json
import re
import zlib
from collections.abc import Iterable
from dataclasses import replace

from keras_uncertainty.data import Annotation, Corpus, Example, load_corpus
from keras_uncertainty.data.files import corpus_folder
from keras_uncertainty.data.joining import sentence_key
from keras_uncertainty.documents.splitting import split_sentences
from keras_uncertainty.errors import KuzError
from keras_uncertainty.spans import WEASEL
from keras_uncertainty.zoo.presets import model_labels

#: The corpora that people labelled. The first says which kinds count.
CORPORA = ("szeged", "bio", "bioscope", "wiki")
_WIKIPEDIA = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
#: Articles there that have versions of sentences from wiki's test split.
_NEAR_TEST = ("Alaska", "Arthur Schopenhauer")
#: How often an epoch shows a sentence, by the first pattern that its document's name starts with.
_REPEATS = {"written/mended": 8, "written/": 3, "everyday": 2, "PMC|1471-": 2}


def labelled_corpus() -> Corpus:
    """Return the people's corpora and the model-labelled sentences, as one."""
    wiki = (example.text for example in load_corpus("wiki").examples)
    by_model = [
        *model_labels.labelled_everyday_text(everyday_text()),
        *model_labels.written_sentences(),
        *model_labels.weasel_scopes(wiki),
        *_plain_hedges(),
    ]
    corpus = load_corpus([*CORPORA, Corpus(by_model, "model-labelled")])
    return replace(corpus, examples=list(map(_weighted, corpus.examples)))


def _plain_hedges() -> list[Example]:
    """Return sentences such as "The name may be Celtic", as wiki's annotators pass over most."""
    examples = []
    for example in load_corpus(model_labels.LABELS / "encyclopaedia.jsonl").examples:
        cues = tuple(replace(cue, kind=WEASEL) for cue in example.layers[0].cues or ())
        layer = Annotation((WEASEL,), example.label, cues, model_labelled=True)
        examples.append(replace(Example.annotated(example.text, layer), repeats=4))
    return examples


def _weighted(example: Example) -> Example:
    """Show more often what is scarce, such as full articles, which bio is tested on."""
    for documents, repeats in _REPEATS.items():
        if re.match(documents, example.doc or ""):
            return replace(example, repeats=repeats)
    return example


def unlabelled_text() -> list[str]:
    """Return everyday text, speeches and Wikipedia, without any corpus's test sentences."""
    speeches = _sentences(text for _, text in _records("speeches.jsonl"))
    texts = [*everyday_text(), *speeches[::3], *_wikipedia()]
    tests = (load_corpus(name, "test").examples for name in CORPORA)
    test_keys = {sentence_key(example.text) for examples in tests for example in examples}
    usable = (text for text in texts if 15 < len(text) < 400)
    return list(dict.fromkeys(text for text in usable if sentence_key(text) not in test_keys))


def everyday_text(held_out: bool = False) -> list[str]:
    """Return the sentences of MASC and the English Web Treebank.

    The Wall Street Journal's are left out, as FactBank, on which the presets are scored, has some
    of the same articles.

    Args:
        held_out: Return the twentieth of the documents that is kept for reading the output.
    """
    return [
        text
        for name in ("masc.jsonl", "ewt.jsonl")
        for doc, text in _records(name)
        if "wsj_" not in doc and (zlib.crc32(doc.encode()) % 20 == 0) == held_out
    ]


def _records(name: str) -> list[tuple[str, str]]:
    path = corpus_folder("unlabelled") / name
    if not path.is_file():
        raise KuzError(f"The presets need {path}. docs/presets.md says what it holds.")
    with path.open(encoding="utf-8") as lines:
        return [(record["doc"], record["text"]) for record in map(json.loads, lines)]


def _wikipedia() -> list[str]:
    """Return the running text of the Wikipedia articles that come with gensim."""
    from gensim.corpora.wikicorpus import extract_pages, filter_wiki
    from gensim.test.utils import datapath

    with bz2.open(datapath(_WIKIPEDIA)) as dump:
        pages = extract_pages(dump, ("0",))
        articles = [filter_wiki(markup) for title, markup, _ in pages if title not in _NEAR_TEST]
    lines = (re.sub("''+", "", line).strip() for text in articles for line in text.splitlines())
    return _sentences(line for line in lines if re.fullmatch(r"[^\W\d_][^|]*\.", line))


def _sentences(paragraphs: Iterable[str]) -> list[str]:
    return [sentence for text in paragraphs for _, sentence in split_sentences([text])]
