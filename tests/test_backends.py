"""Training and auditing use Keras alone, so they run where there is no TensorFlow."""

import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

from keras_uncertainty import Detector

TEXTS = ["Ana may be new.", "Ana is new."]

PROGRAM = """
import sys
sys.modules["tensorflow"] = None
from keras_uncertainty import Detector
from keras_uncertainty.zoo import train
from keras_uncertainty.zoo.audit.probe import Probe

data, vectors, out, *texts = sys.argv[1:]
settings = {"epochs": 3, "batch_size": 8, "learning_rate": 0.01, "filters": 8, "supervision": 1.0}
folder = train("cnn_ext_word", data, out=out, vectors=vectors, refit=False, **settings)
detector = Detector.load(folder)
assert [p.label for p in detector.predict(texts)] == [1, 0]
(importance,) = Probe(detector.keras_model).gradient_importance([detector.vocabulary.ids("It may")])
assert importance.shape == (2,) and importance.max() > 0
print(*detector.predict_proba(texts))
"""


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["jax", "torch"])
def test_a_model_trains_without_tensorflow_and_exports_with_it(
    backend, exports, toy_file, toy_vectors, tmp_path
):
    if not find_spec(backend):
        pytest.skip(f"needs {backend}")
    command = [sys.executable, "-c", PROGRAM, toy_file, toy_vectors, tmp_path / "model", *TEXTS]
    environment = os.environ | {"KERAS_BACKEND": backend}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr

    detector = Detector.load(tmp_path / "model")
    assert detector.manifest.training["device"].endswith(f"({backend})")
    exported = Detector.load(exports.export_savedmodel(detector, tmp_path / "served").path)
    expected = [float(number) for number in result.stdout.split()]
    assert exported.predict_proba(TEXTS) == pytest.approx(expected, abs=1e-4)
