"""Languages other than English: their sentences, tokens and word vectors."""

import json
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.documents import read_document
from keras_uncertainty.documents.splitting import split_sentences
from keras_uncertainty.text import Tokenizer, Vocabulary, vectors

SPANISH = ["Lo vio la Sra. García.", "¿Es grave?"]
PIECES = {
    **{"▁": -1, "▁podría": -5, "▁Podria": -9, "▁po": -4, "dria": -4, "n": -2, "mos": -3},
    **{"▁podrido": -8, "▁kuchen": -3, "7": -3},
}


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("es", [*SPANISH, "«No lo sé.»", "Dijo «¿Vienes?» y salió (ayer. Sí).", "Fin"]),
        ("de-AT", ["Er kam z. B. am 3. Oktober an.", "„Er kommt.“", "Dann ging er."]),
        ("FR", ["Il dit : « Je viens. »", "M. Dupont part.", "Ça va ?", "Oui !"]),
        ("el", ["Τι κάνεις;", "Καλά."]),
        ("hi", ["यह शायद सच है।", "वह आया।"]),
    ],
)
def test_a_language_has_its_own_ends_of_sentences(language, sentences):
    text = " ".join(sentences)
    expected = [(text.index(sentence), sentence) for sentence in sentences]
    assert list(split_sentences([text], language)) == expected


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.html"])
def test_documents_are_split_by_their_language(tmp_path, name):
    (tmp_path / name).write_text(" ".join(SPANISH), "utf-8")
    assert [s.text for s in read_document(tmp_path / name, language="es")] == SPANISH
    assert len(list(read_document(tmp_path / name))) == 3


def test_a_model_remembers_its_language(kuz, toy_file):
    def sentences(*arguments):
        output = kuz("predict", "--model", "m", "--format", "jsonl", *arguments).out
        return [json.loads(line)["text"] for line in output.splitlines()]

    kuz("train", "svm_cues", "--data", toy_file, "--language", "es", "--out", "m")
    Path("a.txt").write_text(" ".join(SPANISH), "utf-8")
    assert sentences("a.txt") == sentences("--text", " ".join(SPANISH)) == SPANISH
    Path("a.csv").write_text("text\n" + " ".join(SPANISH), "utf-8")
    assert sentences("a.csv", "--split") == SPANISH
    kuz("report", "a.txt", "a.csv", "--model", "m", "--out", "r.json")
    assert [row["sentences"] for row in json.loads(Path("r.json").read_bytes())] == [2, 2]
    detector = Detector.load("m")
    for found in (detector.predict_file("a.txt"), detector.predict_prose(" ".join(SPANISH))):
        assert [prediction.text for prediction in found] == SPANISH
    assert len(sentences("a.txt", "--language", "en")) == 3
    assert "two-letter code" in kuz("predict", "a.txt", "--language", "spanish", status=1).err


@pytest.mark.parametrize(
    "text", ["можливо він", "շատ լավ", "אולי מחר", "ربما غدا", "शायद सच", "아마도 내일", "það er"]
)
def test_a_word_of_any_spaced_script_is_one_token(text):
    ended = text + "।"
    for tokenizer in (Tokenizer(), Tokenizer(cased=True)):
        words = [ended[start:end] for start, end in tokenizer.offsets(ended)]
        assert words == [*text.split(), "।"]
    assert Tokenizer().split(text.upper()) == Tokenizer().split(text)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """Stands in for the multilingual model. A piece's vector is 1 at its own index."""
    (tmp_path / "tokenizer.json").write_text(json.dumps({"model": {"vocab": [*PIECES.items()]}}))
    table = {"embeddings.word_embeddings.weight": np.eye(len(PIECES), dtype="float32")}
    save_file(table, tmp_path / "model.safetensors")
    files = {(vectors.MULTILINGUAL, path.name): str(path) for path in tmp_path.iterdir()}
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *key: files[key])
    return files


@pytest.mark.usefixtures("hub")
def test_a_multilingual_word_is_the_mean_of_its_likeliest_pieces():
    source = vectors.load_vectors("multilingual", ["Podrían"], Tokenizer())

    def pieces(word):
        return {piece: v for piece, v in zip(PIECES, source.lookup(word), strict=True) if v}

    assert pieces("podria") == {"▁podría": 1}
    assert pieces("podriamos") == {"▁podría": 0.5, "mos": 0.5}
    assert pieces("7") == {"7": 1}
    assert source.lookup("xyz") is None
    assert source.words == ["podria", "podrido", "po"]
    assert "podrian" in Vocabulary.build(["Podrían"], vectors.MULTILINGUAL, cased=True).index


def test_a_failed_download_names_the_model(hub):
    hub.clear()
    with pytest.raises(KuzError, match=r"multilingual word vectors, .* Check the network"):
        Vocabulary.build(["Podrían"], "multilingual")
