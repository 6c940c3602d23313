"""The same requests give the same answers as TF Serving would give from a SavedModel."""

import base64
import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from keras_uncertainty import Detector
from keras_uncertainty.text import MAX_TOKENS
from tests.conftest import some_quick
from tests.server.conftest import MODEL, PREDICT, STORED, TAGGER, TEXTS, serving
from tests.test_stored import assert_holds

OVERLONG = "Ana may be " + "here " * MAX_TOKENS


def assert_same(found, expected):
    assert_holds(*(json.loads(json.dumps(list(map(asdict, side)))) for side in (found, expected)))


@pytest.fixture(scope="module")
def graphs():
    tf = pytest.importorskip("tensorflow")
    model = tf.saved_model.load(str(STORED / "2" / "export_savedmodel" / "1"))

    def run(signature, texts):
        outputs = model.signatures[signature](text=tf.constant(texts))
        return {name: tensor.numpy() for name, tensor in outputs.items()}

    return model.signatures, run


@pytest.mark.parametrize("texts", [TEXTS, [""], [OVERLONG, "It"]], ids=["mixed", "empty", "long"])
@pytest.mark.parametrize("signature", ["serving_default", "explain", "cues"])
def test_a_signature_gives_what_the_savedmodel_does(client, graphs, signature, texts):
    expected = graphs[1](signature, texts)
    found = client.ask(PREDICT, {"signature_name": signature, "inputs": {"text": texts}})["outputs"]
    assert found.keys() == expected.keys()
    for name, wanted in expected.items():
        values = np.array(found[name])
        assert values.shape == wanted.shape, name
        if signature == "explain" and wanted.ndim > 1 and name != "kind_logit":
            is_real = np.arange(wanted.shape[1]) < expected["length"][:, None]
            if name == "cue_start":  # It means nothing where no cue can be.
                is_real &= expected["cue_probability"] > 0
            values, wanted = values[is_real], wanted[is_real]
        if wanted.dtype == np.float32:
            np.testing.assert_allclose(values, wanted, rtol=1e-3, atol=1e-4, err_msg=name)
        else:
            assert values.tolist() == json.loads(json.dumps(wanted.tolist(), default=bytes.decode))


def test_the_status_and_the_metadata(client, graphs):
    for path in (MODEL, f"{MODEL}/versions/1"):
        [version] = client.ask(path)["model_version_status"]
        assert (version["version"], version["state"]) == ("1", "AVAILABLE")
        described = client.ask(f"{path}/metadata")["metadata"]["signature_def"]["signature_def"]
        assert described.keys() == set(graphs[0])
    for signature, graph in graphs[0].items():
        assert described[signature]["outputs"].keys() == graph.structured_outputs.keys()
        for name, spec in graph.structured_outputs.items():
            output = described[signature]["outputs"][name]
            assert output["dtype"] == "DT_" + spec.dtype.name.upper().replace("FLOAT32", "FLOAT")
            sizes = [int(dim["size"]) for dim in output["tensor_shape"]["dim"]]
            assert spec.shape.is_compatible_with([None if n < 0 else n for n in sizes]), name


def test_every_form_of_a_request(client, tagger):
    columns = client.ask(PREDICT, {"inputs": TEXTS})["outputs"]
    assert columns["probability"] == pytest.approx(tagger.predict_proba(TEXTS))
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    encoded = [{"b64": base64.b64encode(text.encode()).decode()} for text in TEXTS]
    for texts in (TEXTS, encoded):
        assert client.ask(PREDICT, {"inputs": {"text": texts}}) == {"outputs": columns}
        for instances in (texts, [{"text": text} for text in texts]):
            request = {"instances": instances, "signature_name": ""}
            assert client.ask(f"{MODEL}/versions/1:predict", request) == {"predictions": rows}
    with_bom = json.dumps({"instances": TEXTS}).encode("utf-8-sig")
    assert client.ask(PREDICT, with_bom) == {"predictions": rows}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b"It may rain.", "not JSON"),
        (b'{"instances": ["caf\xe9"]}', "not JSON in UTF-8"),
        (["It may rain."], "not a JSON object"),
        ({"text": "It may rain."}, 'either "instances" or "inputs"'),
        ({"instances": ["a"], "inputs": ["a"]}, 'either "instances" or "inputs"'),
        ({"instances": "It may rain."}, "no list of sentences"),
        ({"instances": []}, "no list of sentences"),
        ({"inputs": {"ids": [[1]]}}, "no list of sentences"),
        ({"instances": ["a", None]}, "Sentence 1 is neither"),
        ({"instances": [["a"]]}, "Sentence 0 is neither"),
        ({"instances": [{"b64": "not base 64!"}]}, "Sentence 0 is neither"),
        ({"instances": ["a"], "signature_name": "cue"}, "Did you mean cues?"),
    ],
)
def test_a_wrong_request_is_named(client, body, message):
    assert message in client.refusal(PREDICT, body)


def test_a_wrong_path_or_method_names_the_right_one(client):
    for path in ("/v1/models/other:predict", f"{MODEL}/versions/2:predict"):
        assert PREDICT in client.refusal(path, {"instances": ["a"]}, 404)
    assert "Method Not Allowed" in client.refusal(PREDICT, None, 405)


@pytest.mark.parametrize(
    "name",
    some_quick(
        [
            *("1/export_numpy", "1/export_tflite", "1/cnn_ext_word_perpos", "2/calibrated"),
            *("2/export_numpy", "2/export_savedmodel", "2/export_tflite"),
        ],
        *("1/export_numpy", "1/export_tflite", "2/calibrated", "2/export_numpy"),
    ),
)
def test_a_detector_at_the_url_equals_the_one_that_is_served(name):
    local, texts = Detector.load(STORED / name), [*TEXTS * 10, OVERLONG]
    local.threshold = 0.3
    with serving(local) as client:
        remote = Detector.load(client.url + MODEL)
        assert remote.threshold == 0.3
        assert remote.predict_proba(texts) == pytest.approx(local.predict_proba(texts), abs=1e-5)
        assert_same(remote.explain(texts), local.explain(texts))


@pytest.mark.parametrize("model", [TAGGER, STORED / "1" / "export_numpy"])
def test_the_servers_rules_reach_every_client(model):
    rules = {"was away": "possibility", "may": "ignore"}
    texts = ["Bob was away.", "Ana may be here.", "Ana may be here, Bob thinks so.", "It is.", ""]
    local = Detector.load(model, rules=rules)
    expected = local.predict(texts)
    assert (expected[0].probability, expected[1].label) == (1, 0)
    with serving(local) as client:
        assert_same(Detector.load(client.url + MODEL).predict(texts), expected)
        for signature in ("serving_default", "explain", "cues"):
            outputs = client.ask(PREDICT, {"signature_name": signature, "inputs": texts})["outputs"]
            assert outputs["probability"] == pytest.approx([p.probability for p in expected])
        assert outputs["cue_text"][0][0] == "was away"


def test_a_client_may_count_other_kinds_than_the_server(tagger):
    local = Detector.load(TAGGER, kinds="belief")
    assert local.predict(TEXTS) != tagger.predict(TEXTS)
    with serving(local) as client:
        assert_same(Detector.load(client.url + MODEL).predict(TEXTS), local.predict(TEXTS))
        own_choice = Detector.load(client.url + MODEL, kinds=tagger.kinds)
        assert_same(own_choice.predict(TEXTS), tagger.predict(TEXTS))
        request = {"signature_name": "cues", "instances": ["Ana may be here. Ana thinks so."]}
        [row] = client.ask(PREDICT, request)["predictions"]
        assert (row["cue_text"], row["cue_is_counted"]) == (["may", "thinks"], [False, True])


def test_requests_that_share_a_batch_get_their_own_answers(client, tagger):
    random = np.random.default_rng(0)
    requests = [random.choice(TEXTS, random.integers(1, 400)).tolist() for _ in range(64)]
    with ThreadPoolExecutor(32) as pool:
        answers = list(pool.map(lambda texts: client.ask(PREDICT, {"inputs": texts}), requests))
    for texts, answer in zip(requests, answers, strict=True):
        found = answer["outputs"]["probability"]
        np.testing.assert_allclose(found, tagger.predict_proba(texts), atol=1e-5)


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_curl_client(client):
    script = Path(__file__).parents[2] / "examples" / "serving" / "rest_client.sh"
    output = subprocess.check_output(["sh", script, client.url + MODEL, "cues"])
    scored, [cues] = (json.loads(line)["predictions"] for line in output.splitlines())
    assert [row["label"] for row in scored] == [1, 0]
    assert (cues["cue_text"], cues["cue_kind"]) == (["may"], ["possibility"])
