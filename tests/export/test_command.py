import json
import re

import pytest
from click.testing import CliRunner

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.cli.export import export


def run(*arguments):
    return CliRunner().invoke(export, list(map(str, arguments)), catch_exceptions=False).stdout


def test_reports_the_export_and_the_change_in_f1(exports, model_folder, toy_corpus, tmp_path):
    data, out = tmp_path / "toy.jsonl", tmp_path / "out"
    records = ({"text": example.text, "label": example.label} for example in toy_corpus.examples)
    data.write_text("\n".join(map(json.dumps, records)))
    flags = "--format", "tflite", "--quantize", "float16", "--data", data
    written, checked, scored = run("--model", model_folder, "--out", out, *flags).splitlines()
    assert written.startswith(f"Wrote {out} ")
    assert re.fullmatch(r"Within \S+ of Keras on the probe sentences\.", checked)
    assert re.fullmatch(r"F1 on toy.jsonl: [\d.]+ to [\d.]+ \([-+][\d.]+\)\.", scored)
    assert Detector.load(out).manifest.format == "tflite"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--quantize", "int8"], "--quantize is for TFLite"),
        (["--overwrite"], "Leave out --overwrite"),
        (["--data", "absent.csv"], "No file or corpus"),
    ],
)
def test_a_mistake_writes_nothing(model_folder, tmp_path, flags, message):
    with pytest.raises(KuzError, match=message):
        run("--model", model_folder, "--format", "savedmodel", "--out", tmp_path / "out", *flags)
    assert list(tmp_path.iterdir()) == []
