import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keras_uncertainty.data import load_corpus
from keras_uncertainty.text import Tokenizer, Vocabulary
from keras_uncertainty.text.pieces import PieceVocabulary
from tests.checkpoints import BYTE_PIECES, MERGES, WORD_PIECES

tf = pytest.importorskip("tensorflow")

TOKENIZER = Tokenizer()
PIECES = st.sampled_from([*TOKENIZER.replacements, *"az09 -'`\\[]^", "-LRB", "RRB-", "may"])


def graph_split(tokenizer):
    from keras_uncertainty.text.graph_tokenizer import GraphTokenizer

    graph = tf.function(
        GraphTokenizer(tokenizer).__call__, input_signature=[tf.TensorSpec((None,), tf.string)]
    )
    return lambda texts: [
        [token.decode() for token in row] for row in graph(tf.constant(texts, tf.string)).to_list()
    ]


@pytest.fixture(scope="module")
def split():
    return graph_split(TOKENIZER)


@given(texts=st.lists(st.text() | st.lists(PIECES | st.text(max_size=2)).map("".join), max_size=8))
def test_agrees_on_generated_text(split, texts):
    assert split(texts) == list(map(TOKENIZER.split, texts))


@pytest.mark.slow
def test_agrees_on_every_code_point(split):
    characters = [chr(code) for code in range(sys.maxunicode + 1) if not 0xD800 <= code <= 0xDFFF]
    texts = ["a".join(characters[start : start + 500]) for start in range(0, len(characters), 500)]
    assert split(texts) == list(map(TOKENIZER.split, texts))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["bio", "wiki", "sst2"])
def test_agrees_on_every_corpus_sentence(split, real_data, name):
    train, test = load_corpus(name, "train"), load_corpus(name, "test")
    texts = [example.text for example in (*train.examples, *train.dev, *test.examples)]
    pairs = zip(texts, split(texts), strict=True)
    assert [text for text, tokens in pairs if tokens != TOKENIZER.split(text)] == []


@given(texts=st.lists(st.binary(max_size=12), max_size=8))
def test_invalid_utf8_reads_as_the_replacement_character(split, texts):
    assert split(texts) == [TOKENIZER.split(text.decode(errors="replace")) for text in texts]


@pytest.mark.parametrize("replacements", [{}, {"&": " and ", "n't": "not", "X": ""}])
def test_follows_a_models_own_table(replacements):
    tokenizer, texts = Tokenizer(replacements, "A-Za-z"), ["R&D n't\tXyX 42", ""]
    assert graph_split(tokenizer)(texts) == list(map(tokenizer.split, texts))


WORDS = [
    "may",
    "May",
    "MAY",
    "didn't",
    "’s",
    "'",
    "ing",
    "zzz",
    "É",
    "é",
    "…",
    "p53",
    "a" * 60,
    "α",
]
SENTENCES = st.lists(
    st.lists(st.sampled_from([*WORDS, " ", " "]) | PIECES).map("".join), max_size=5
)
VOCABULARIES = {
    "cased": lambda: Vocabulary(
        ["[PAD]", "[UNK]", "may", "May", "didn't", "'s", "##ing", "##α"],
        None,
        Tokenizer(cased=True),
    ),
    "word pieces": lambda: PieceVocabulary(["[PAD]", "[UNK]", *WORD_PIECES], lower=True),
    "byte pairs": lambda: PieceVocabulary(["[PAD]", "[UNK]", *BYTE_PIECES], MERGES),
}


@pytest.mark.parametrize("name", VOCABULARIES)
def test_the_graph_gives_a_vocabularys_ids_and_offsets(name):
    from keras_uncertainty.text.graph_tokenizer import GraphTokenizer
    from keras_uncertainty.text.graph_vocabulary import graph_vocabulary

    vocabulary = VOCABULARIES[name]()
    tokenizer, find_ids = GraphTokenizer(vocabulary.tokenizer), graph_vocabulary(vocabulary)

    @tf.function(input_signature=[tf.TensorSpec((None,), tf.string)])
    def graph(texts):
        tokens = tokenizer.tokenize(texts)
        return find_ids(tokens), tokens.starts, tokens.ends

    @given(SENTENCES)
    def check(texts):
        ids, starts, ends = (rows.to_list() for rows in graph(tf.constant(texts, tf.string)))
        assert ids == list(map(vocabulary.ids, texts))
        offsets = [list(zip(*pair, strict=True)) for pair in zip(starts, ends, strict=True)]
        assert offsets == list(map(vocabulary.tokenizer.offsets, texts))

    check()
