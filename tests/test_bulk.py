import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from keras_uncertainty.text import Tokenizer, Vocabulary, bulk
from keras_uncertainty.text.vocabulary import list_words

WORDS = [
    "may",
    "MAY",
    "café",
    "α2",
    "u.s.",
    "&",
    "x_y",
    "May",
    "didn't",
    "May’s",
    *("a" * n for n in range(6, 19)),
]
PIECES = [
    *WORDS,
    "a",
    "'",
    "s",
    "T",
    "_",
    "ing",
    "’",
    "É",
    " ",
    " ",
    "\n",
    "\0",
    "?",
    "-",
    "--",
    "''",
    "-LRB-",
    "\u00ad",
    "…",
    "\ud800",
]
TEXTS = st.lists(st.text() | st.lists(st.sampled_from(PIECES)).map("".join), max_size=8)
TOKENIZERS = {
    "default": Tokenizer(),
    "cased": Tokenizer(cased=True),
    "own": Tokenizer({"&": " and ", "?": "", "M": "m", "u.s.": "the U.S."}, "a-z_"),
}


@pytest.mark.parametrize("name", TOKENIZERS)
def test_the_ids_are_those_of_one_sentence_at_a_time(name):
    tokenizer = TOKENIZERS[name]
    vocabulary = Vocabulary(
        list_words([*WORDS, '("-.'], tokenizer, ["##ing", "##aaa"]), tokenizer=tokenizer
    )
    encode = bulk.BulkEncoder(vocabulary)

    @given(TEXTS)
    @example(["", "--may", "", "may--", "a" * 16, "a" * 19, "é", ""])
    @example(["it's'a", "MAYING Didn't 's 'sa a's_"])
    def check(texts):
        ids, lengths = encode(texts)
        expected = list(map(vocabulary.ids, texts))
        assert lengths.tolist() == list(map(len, expected))
        assert ids.tolist() == [word for sentence in expected for word in sentence]

    check()


def test_words_that_share_a_slot_keep_their_ids(monkeypatch):
    monkeypatch.setattr(bulk, "_SLOT_BITS", 2)
    words = [f"w{number}" for number in range(20)]
    ids, _ = bulk.BulkEncoder(Vocabulary(list_words([], Tokenizer(), words)))([*words, "other"])
    assert ids.tolist() == [*range(2, 22), 1]
