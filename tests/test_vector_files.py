"""Word vector files whose words are odd."""

import bz2
import gzip
import sys

import numpy as np
import pytest

from keras_uncertainty import KuzError
from keras_uncertainty.text import Tokenizer
from keras_uncertainty.text.vectors import load_vectors

ROWS = np.arange(1, 13, dtype=np.float32).reshape(3, 4) / 8


def text_line(word, row):
    return word + b" " + " ".join(map(str, row)).encode() + b" \n"


def binary_line(word, row):
    return word + b" " + row.tobytes() + b"\n"


def load(tmp_path, content):
    (tmp_path / "vectors").write_bytes(content)
    return load_vectors(tmp_path / "vectors", [], Tokenizer())


@pytest.mark.parametrize("odd", [b" ", b"", b"\t", b"\xc2\xa0", b". . .", b"1 2", b"may\xc3"])
@pytest.mark.parametrize("header", [b"3 4\n", b"\xef\xbb\xbf3 4\r\n", b""])
@pytest.mark.parametrize("position", [0, 1])
def test_an_odd_word_in_a_text_file_shifts_nothing(tmp_path, header, odd, position):
    lines = [text_line(b"may", ROWS[1]), text_line(b"7", ROWS[2])]
    lines.insert(position, text_line(odd, ROWS[0]))
    if (header, odd, position) == (b"", b"1 2", 0):  # Only the other lines show the size.
        with pytest.raises(KuzError, match="not a whole"):
            load(tmp_path, b"".join(lines))
        return
    vectors = load(tmp_path, header + b"".join(lines))
    np.testing.assert_array_equal([vectors.lookup("may"), vectors.lookup("7")], ROWS[1:])


def test_a_word_cut_in_mid_character_in_a_binary_file(tmp_path):
    lines = map(binary_line, [b"may\xc3", b"may\xc4", b"may"], ROWS)
    vectors = load(tmp_path, b"3 4\n" + b"".join(lines))
    assert vectors.words == ["may"]
    np.testing.assert_array_equal(vectors.lookup("may"), ROWS[2])


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"3 2\na 0.125 0.250\n",
        b"1 3\na 0.125 0.250\n",
        b"1 2\na 0.125 0.250 0.375\n",
        b"a 0.125 0.250\nb 0.125\n",
        b"a 0.125 0.250\nb nan 0.250\n",
    ],
)
def test_a_damaged_file_is_refused(tmp_path, content):
    with pytest.raises(KuzError, match=r"not a whole|NaN"):
        load(tmp_path, content)


@pytest.fixture
def no_gensim(monkeypatch):
    """As under Python 3.14."""
    for name in ("gensim", "gensim.models", "gensim.models.fasttext", "gensim.downloader"):
        monkeypatch.setitem(sys.modules, name, None)


@pytest.mark.usefixtures("no_gensim")
@pytest.mark.parametrize("line", [text_line, binary_line, lambda *entry: binary_line(*entry)[:-1]])
@pytest.mark.parametrize("suffix", [".gz", ".bz2"])
def test_word2vec_files_need_no_gensim(tmp_path, line, suffix):
    content = b"3 4\n" + b"".join(map(line, [b"may", b"be", b"may"], ROWS))
    path = tmp_path / f"vectors{suffix}"
    path.write_bytes({".gz": gzip, ".bz2": bz2}[suffix].compress(content))
    vectors = load_vectors(path, [], Tokenizer())
    assert (vectors.words, vectors.dim, vectors.lookup("is")) == (["may", "be"], 4, None)
    np.testing.assert_array_equal([vectors.lookup("may"), vectors.lookup("be")], ROWS[:2])


@pytest.mark.parametrize("cut", [2, 17, 19])
def test_a_binary_file_that_is_cut_short_is_refused(tmp_path, cut):
    content = b"2 4\n" + b"".join(map(binary_line, [b"may", b"be"], ROWS))
    with pytest.raises(KuzError, match="not a whole"):
        load(tmp_path, content[:-cut])


@pytest.mark.usefixtures("no_gensim")
def test_what_needs_gensim_says_so(tmp_path):
    (tmp_path / "model.bin").write_bytes((793712314).to_bytes(4, "little"))
    for source in ("word2vec", "glove-wiki-gigaword-100", tmp_path / "model.bin"):
        with pytest.raises(KuzError, match=r"needs gensim.*Python 3\.13"):
            load_vectors(source, ["It may."], Tokenizer())
