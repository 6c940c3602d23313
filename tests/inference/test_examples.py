"""Runs the clients in examples/serving."""

import json
import runpy
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from keras_uncertainty import Detector
from keras_uncertainty.inference.cues import KindChoice, find_cues
from keras_uncertainty.inference.runner import Results
from keras_uncertainty.text import Tokenizer, Vocabulary

EXAMPLES = Path(__file__).parents[2] / "examples" / "serving"
TEXTS = ["X may be Basque.", "X is Basque."]


@pytest.fixture(scope="module")
def client():
    return runpy.run_path(EXAMPLES / "tflite_client.py")


def test_the_test_vectors_hold_for_the_tokenizer_and_for_the_client(client):
    for case in json.loads((EXAMPLES / "tokenizer_vectors.json").read_bytes()):
        text, tokenizer = case["text"], Tokenizer(cased=case.get("cased", False))
        assert tokenizer.split(text) == case["tokens"]
        assert client["tokenize"](text, tokenizer.get_config()) == tokenizer.tokenize(text)


@pytest.mark.parametrize("cased", [False, True])
def test_the_client_looks_words_up_as_the_vocabulary_does(client, cased):
    words = ["[PAD]", "[UNK]", "may", "May", "##ing", "##ox"]
    vocabulary = Vocabulary(words, tokenizer=Tokenizer(cased=cased))
    for word in ("may", "May", "MAY", "ZORBING", "ing", "Ox", "other"):
        assert client["word_id"](word, vocabulary.index, cased) == vocabulary.id_of(word)


def test_the_client_decodes_overlapping_and_hidden_kinds_as_the_library_does(client):
    kinds, random = (
        ["possibility", "belief", "negation", "hedge", "weasel"],
        np.random.default_rng(0),
    )
    tokens = [client["Token"]("a", place, place + 1) for place in range(8)]
    for _ in range(200):
        counted, hidden = (random.choice(kinds, 2, replace=False).tolist() for _ in range(2))
        label = int(random.integers(2))
        tags = {name: random.random((8, 5)) ** 2 for name in ("kind_probability", "kind_start")}
        results = Results({}, np.zeros(1, bool), tags, np.array([0, 8]))
        expected = find_cues(results, np.array([label > 0]), KindChoice.of(kinds, counted, hidden))
        outputs = {"kind_probability": {"labels": kinds}}
        manifest = {"outputs": outputs, "kinds": counted, "hidden_kinds": hidden}
        found = client["find_cues"](tags, tokens, label, manifest)
        assert [(*cue.span, cue.kind, cue.probability) for cue in found] == [
            (first, last + 1, kinds[kind], probability)
            for _, first, last, kind, probability in zip(*expected, strict=True)
        ]


def test_the_client_refuses_word_pieces(client, tmp_path):
    (tmp_path / "manifest.json").write_text("{}")
    (tmp_path / "vocabulary.json").write_text('{"words": [], "merges": [], "lower": true}')
    with pytest.raises(SystemExit, match="word pieces"):
        client["main"](tmp_path, TEXTS)


def test_the_client_finds_the_cues_kinds_and_scopes_of_a_tagger(client, tagger_tflite, capsys):
    texts = [
        "Ana may be Basque, but it is not closed.",
        "Ana May be Basque.",
        "If the café’s zorbing isn’t new, it MAY be… old.",
        "",
    ]
    detector = Detector.load(tagger_tflite)
    pairs = zip(client["predict"](tagger_tflite, texts), detector.predict(texts), strict=True)
    for (probability, label, cues), expected in pairs:
        assert (probability, label) == (
            pytest.approx(expected.probability, abs=1e-4),
            expected.label,
        )
        for counts, own in ((True, expected.cues), (False, expected.other_cues)):
            assert [(cue.span, cue.kind, cue.scope) for cue in cues if cue.counts == counts] == [
                ((cue.start, cue.end), cue.kind, (cue.scope.start, cue.scope.end)) for cue in own
            ]
    client["main"](tagger_tflite, texts[:1])
    cue = detector.predict(texts[:1])[0].cues[0]
    assert f"\t{cue.text}\t{cue.kind}\t{cue.scope.text}" in capsys.readouterr().out.splitlines()


def test_tflite_client(tflite, detector):
    texts = [*TEXTS, ""]
    output = subprocess.check_output(
        [sys.executable, EXAMPLES / "tflite_client.py", tflite, *texts]
    )
    found = [float(line.split()[0]) for line in output.splitlines()]
    assert found == pytest.approx(detector.predict_proba(texts), abs=1e-4)


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_rest_client(endpoint, detector):
    output = subprocess.check_output(["sh", EXAMPLES / "rest_client.sh", endpoint])
    scored, [explained] = (json.loads(line)["predictions"] for line in output.splitlines())
    found = [row["probability"] for row in scored]
    assert found == pytest.approx(detector.predict_proba(TEXTS), abs=1e-4)
    assert explained["tokens"] == ["x", "may", "be", "basque", "."]


def test_grpc_client(savedmodel, detector):
    service = pytest.importorskip("tensorflow_serving.apis.prediction_service_pb2_grpc")
    import grpc
    import tensorflow as tf
    from tensorflow_serving.apis.predict_pb2 import PredictResponse

    model = tf.saved_model.load(str(savedmodel))

    class Servicer(service.PredictionServiceServicer):
        def Predict(self, request, context):
            text = tf.constant(tf.make_ndarray(request.inputs["text"]))
            outputs = model.signatures[request.model_spec.signature_name](text=text)
            return PredictResponse(outputs={k: tf.make_tensor_proto(v) for k, v in outputs.items()})

    server = grpc.server(ThreadPoolExecutor(1))
    service.add_PredictionServiceServicer_to_server(Servicer(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        outputs = runpy.run_path(EXAMPLES / "grpc_client.py")["predict"](f"127.0.0.1:{port}", TEXTS)
    finally:
        server.stop(None)
    assert outputs["probability"] == pytest.approx(detector.predict_proba(TEXTS), abs=1e-4)
