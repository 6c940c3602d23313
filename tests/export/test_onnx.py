import json
import os
import shutil
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import keras
import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.inference.onnx_runner import import_runtime
from keras_uncertainty.layers import AttentionAverage
from keras_uncertainty.text import MAX_TOKENS, Tokenizer, Vocabulary
from tests.export.models import SENTENCES, assert_matches, own_model
from tests.test_stored import assert_holds

EXAMPLES = Path(__file__).parents[2] / "examples" / "serving"
CLIENT = EXAMPLES / "onnx_client.cjs"
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs node on the PATH")


def test_the_inputs_and_outputs_are_those_of_tflite(onnx, tflite):
    assert list(Detector.load(onnx).manifest.files) == ["model.onnx", "vocabulary.json"]
    session = import_runtime().InferenceSession(onnx / "model.onnx")
    lite = Interpreter(str(tflite / "model.tflite")).get_signature_runner()
    assert [(put.name, put.type) for put in session.get_inputs()] == [("ids", "tensor(int32)")]
    names = [output.name for output in session.get_outputs()]
    for ids in ([[2, 1, 3], [4, 0, 0]], [[0]]):
        expected = lite(ids=np.array(ids, np.int32))
        assert sorted(names) == sorted(expected)
        for name, found in zip(names, session.run(names, {"ids": ids}), strict=True):
            np.testing.assert_allclose(found, expected[name], atol=1e-5, strict=True)


@pytest.mark.slow
def test_a_tagger_keeps_its_kinds_and_scopes(exports, kuz):
    tagger = Path(__file__).parents[1] / "stored" / "2" / "export_numpy"
    flags = "--format", "onnx", "--kinds", "belief", "--out", "out"
    assert "Within" in kuz("export", "--model", tagger, *flags).out
    texts = ["Ana thinks so.", "", "Ana may be here."]
    found, expected = (
        json.loads(json.dumps(list(map(asdict, detector.predict(texts)))))
        for detector in (Detector.load("out"), Detector.load(tagger, kinds="belief"))
    )
    assert expected[0]["cues"][0]["scope"] and expected[2]["other_cues"]
    assert_holds(found, expected)


def test_it_runs_without_tensorflow_keras_or_telemetry(onnx, detector):
    script = """
import os, sys
sys.modules.update(tensorflow=None, keras=None, onnx=None, tf2onnx=None)
from keras_uncertainty import Detector
print(Detector.load(sys.argv[1]).predict_proba(["Ana"])[0], os.environ["ORT_DISABLE_TELEMETRY"])
"""
    env = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    found, is_off = subprocess.check_output([sys.executable, "-c", script, onnx], env=env).split()
    assert float(found) == pytest.approx(detector.predict_proba(["Ana"])[0], abs=1e-4)
    assert is_off == b"1"


@pytest.mark.slow
def test_replaces_an_export_only_on_request(exports, detector, onnx, tmp_path):
    out = shutil.copytree(onnx, tmp_path / "out")
    with pytest.raises(KuzError, match=r"ONNX export already.*--overwrite"):
        exports.export_onnx(detector, out)
    exports.export_onnx(detector, out, overwrite=True, fold_convolution=False)
    assert_matches(Detector.load(out), detector.keras_model, detector.vocabulary)


def test_names_an_op_that_onnx_lacks(exports, toy_vocabulary, tmp_path):
    import tensorflow as tf

    odd = keras.layers.Lambda(lambda x: tf.math.bessel_i0e(x), output_shape=(8,))
    model = own_model(toy_vocabulary, AttentionAverage(), odd)
    with pytest.raises(KuzError, match=r"standard ops .*\(BesselI0e\)"):
        exports.export_onnx(Detector.from_model(model, toy_vocabulary), tmp_path / "out")
    assert list(tmp_path.iterdir()) == []


def test_a_mistake_gives_one_line(onnx, model_folder, kuz, toy_file, monkeypatch):
    export = "export", "--model", model_folder, "--format", "onnx", "--out", "out"
    assert "--quantize is for TFLite" in kuz(*export, "--quantize", "int8", status=1).err
    calibrate = "calibrate", "--model", onnx, "--data", toy_file, "--out", "out"
    assert "in its graph" in kuz(*calibrate, status=1).err
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert "[onnx]" in kuz(*export, status=1).err
    assert "[onnx]" in kuz("predict", "--model", onnx, "--text", "It is.", status=1).err


def test_a_file_that_is_not_onnx_is_named(onnx, tmp_path):
    out = shutil.copytree(onnx, tmp_path / "out")
    (out / "model.onnx").write_bytes(b"not a model")
    Detector.load(onnx).manifest.with_files(out).save(out)
    with pytest.raises(KuzError, match=r"model\.onnx is missing or damaged"):
        Detector.load(out)


@needs_node
@pytest.mark.parametrize("cased", [False, True])
def test_the_node_client_passes_the_test_vectors(cased):
    vectors = json.loads((EXAMPLES / "tokenizer_vectors.json").read_bytes())
    cases = [case for case in vectors if case.get("cased", False) == cased]
    words = ["[PAD]", "[UNK]", "may", "May", "##ing", "##ox", "##🤔", "cafe"]
    vocabulary = Vocabulary(words, tokenizer=Tokenizer(cased=cased))
    texts = [case["text"] for case in cases]
    texts += ["may May MAY ZORBING ing Ox constructor __proto__ 🤔", "may " * (MAX_TOKENS + 1)]
    script = """
const { makeTokenizer, makeEncoder } = require(process.argv[1]);
const [rule, words, texts] = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
console.log(JSON.stringify([texts.map(makeTokenizer(rule)), texts.map(makeEncoder(rule, words))]));
"""
    given = json.dumps([vocabulary.tokenizer.get_config(), words, texts]).encode()
    tokens, ids = json.loads(subprocess.check_output(["node", "-e", script, CLIENT], input=given))
    assert tokens[: len(cases)] == [case["tokens"] for case in cases]
    assert ids == [vocabulary.ids(text)[:MAX_TOKENS] for text in texts]


@needs_node
def test_the_node_client_scores_as_keras_does(onnx, detector):
    finding = ["node", "-e", "require.resolve('onnxruntime-node')"]
    if subprocess.run(finding, cwd=EXAMPLES, capture_output=True).returncode:
        pytest.skip("needs the npm package onnxruntime-node, in NODE_PATH or examples/serving")
    lines = subprocess.check_output(["node", CLIENT, onnx, *SENTENCES]).splitlines()
    for line, expected in zip(lines, detector.predict(SENTENCES), strict=True):
        probability, label, _ = line.split(b"\t")
        assert float(probability) == pytest.approx(expected.probability, abs=1e-4)
        assert int(label) == expected.label
