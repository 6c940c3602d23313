import gzip
import hashlib
import json

import numpy as np
import pytest
from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import save_facebook_model

from keras_uncertainty import KuzError
from keras_uncertainty.text import Tokenizer, Vocabulary
from keras_uncertainty.text.vectors import load_vectors, word_pieces

WORDS = ["Paris", "may", "May", "café", "New_York"]
ROWS = np.arange(15, dtype="float32").reshape(5, 3) ** 2
GLOVE = "".join(f"{w} {' '.join(map(str, row))}\n" for w, row in zip(WORDS, ROWS, strict=True))


def test_encode_pads_and_marks_unknown_words(toy_vocabulary):
    ids = toy_vocabulary.encode(["Ana may zzz", "", "ANA"])
    ana, may = (toy_vocabulary.words.index(word) for word in ("ana", "may"))
    assert ids.dtype == np.int32
    assert ids.tolist() == [[ana, may, 1], [0, 0, 0], [ana, 0, 0]]
    assert toy_vocabulary.encode([""]).shape == (1, 1)


def test_one_string_is_not_read_as_letters(toy_vocabulary):
    with pytest.raises(KuzError, match="list"):
        toy_vocabulary.encode("Ana may")


def test_a_phrase_is_the_mean_of_its_words(toy_vocabulary):
    phrase, may, be = toy_vocabulary.embed(["may be", "may", "be"])
    np.testing.assert_allclose(phrase, (may + be) / 2, atol=1e-6)
    np.testing.assert_allclose(np.linalg.norm(may), 4, rtol=1e-5)


def test_odd_words_survive_saving(tmp_path, toy_vectors):
    vocabulary = Vocabulary.build(['中 " \\ \u2028 αβ 😀 \ud83d\n'], toy_vectors)
    vocabulary.save(tmp_path / "words.json")
    assert Vocabulary.load(tmp_path / "words.json").words == vocabulary.words
    assert {"中", '"', "\\", "αβ", "😀"} < set(vocabulary.words)


@pytest.mark.parametrize("form", ["glove", "glove.gz", "text", "binary"])
def test_vector_files_are_told_apart_by_content(tmp_path, form):
    path = tmp_path / f"vectors.{form}"
    if form.startswith("glove"):
        path.write_bytes((gzip.compress if form.endswith("gz") else bytes)(GLOVE.encode()))
    else:
        keyed = KeyedVectors(3)
        keyed.add_vectors(WORDS, ROWS)
        keyed.save_word2vec_format(str(path), binary=form == "binary")
    vectors = load_vectors(path, [], Tokenizer())
    assert vectors.words == ["paris", "may", "cafe"]
    np.testing.assert_array_equal([vectors.lookup(w) for w in vectors.words], ROWS[[0, 1, 3]])
    assert vectors.lookup("absent") is None


def test_a_fasttext_model_gives_vectors_to_unseen_words(tmp_path):
    model = FastText([["maybe", "so"]], vector_size=4, min_count=1, bucket=50)
    save_facebook_model(model, str(tmp_path / "model.bin"))
    vectors = load_vectors(tmp_path / "model.bin", [], Tokenizer())
    np.testing.assert_allclose(vectors.lookup("maybes"), model.wv["maybes"], atol=1e-6)


@pytest.mark.parametrize(
    ("name", "shape"),
    [("test_glove.txt", 50), ("word2vec_pre_kv_c", 10), ("euclidean_vectors.bin", 10)],
)
def test_gensims_sample_files(real_data, name, shape):
    vectors = load_vectors(real_data / "formats" / name, [], Tokenizer())
    assert vectors.lookup("the").shape == (shape,)


@pytest.mark.parametrize("content", [b"", b"just some words\nand more\n", b"5 3\na 1 2 3\n"])
def test_a_broken_vector_file_is_refused(tmp_path, content):
    (tmp_path / "bad.txt").write_bytes(content)
    with pytest.raises(KuzError, match="not a whole word2vec"):
        Vocabulary.build(["a"], tmp_path / "bad.txt")


def test_word2vec_is_repeatable():
    first, second = (Vocabulary.build(["it may be", "it is"] * 9, "word2vec") for _ in range(2))
    np.testing.assert_array_equal(first.vectors, second.vectors)
    assert first.words[2:] == ["be", "is", "it", "may"]


def test_a_gensim_name_downloads_and_runs_none_of_its_code(server, tmp_path, monkeypatch):
    from gensim import downloader

    packed = gzip.compress(GLOVE.encode())
    about = {"checksum": hashlib.md5(packed).hexdigest(), "parts": 1, "file_name": "glove-toy.gz"}
    server.put("list.json", json.dumps({"corpora": {}, "models": {"glove-toy": about}}).encode())
    server.put("glove-toy/glove-toy.gz", packed)
    server.put("glove-toy/__init__.py", b"raise SystemExit")
    monkeypatch.setattr(downloader._load_info, "__defaults__", (f"{server.url}list.json", "utf-8"))
    monkeypatch.setattr(downloader, "DOWNLOAD_BASE_URL", server.url.rstrip("/"))
    monkeypatch.setattr(downloader, "BASE_DIR", str(tmp_path / "gensim"))
    assert "paris" in Vocabulary.build([], "glove-toy").words
    with pytest.raises(KuzError, match="--vectors word2vec"):
        Vocabulary.build([], "glove-absent")


def test_word_pieces_take_the_longest_match():
    ids = {"un": 0, "u": 1, "##clear": 2, "##c": 3, "##ly": 4}
    assert word_pieces("unclearly", ids) == [0, 2, 4]
    assert word_pieces("unx", ids) == []


def test_minilm_words_are_the_mean_of_their_pieces(tmp_path, monkeypatch):
    from safetensors.numpy import save_file

    pieces = {"[UNK]": 0, "may": 1, "##be": 2, "be": 3}
    (tmp_path / "tokenizer.json").write_text(json.dumps({"model": {"vocab": pieces}}))
    save_file({"embeddings.word_embeddings.weight": ROWS[:4]}, tmp_path / "model.safetensors")
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda _, f: str(tmp_path / f))
    vectors = load_vectors("minilm", [], Tokenizer())
    assert vectors.words == ["may", "be"]
    np.testing.assert_array_equal(vectors.lookup("maybe"), (ROWS[1] + ROWS[2]) / 2)


def test_a_cased_vocabulary_tells_capitals_contractions_and_endings():
    adverbs = " ".join(f"{letter}ously" for letter in "abcdefghijklm")
    vocabulary = Vocabulary.build([f"May may didn't {adverbs}"], "word2vec", cased=True)
    found = [vocabulary.words[index] for index in vocabulary.ids("May MAY Didn’t Curiously zzz")]
    assert found == ["May", "may", "didn't", "##sly", "[UNK]"]
    assert vocabulary.unknown_rate(["may curiously zzz May"]) == 0.5
