"""Word vector files whose words are odd."""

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
