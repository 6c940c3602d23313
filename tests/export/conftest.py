"""One small model, stored in each format."""

import pytest

from keras_uncertainty import Detector
from tests.export.models import tiny_model, write_folder


@pytest.fixture(scope="session")
def model_folder(toy_vocabulary, tmp_path_factory):
    model, folder = tiny_model("cnn_ext_word", toy_vocabulary), tmp_path_factory.mktemp("keras")
    return write_folder(model, toy_vocabulary, folder / "model", threshold=0.55, labels=("a", "b"))


@pytest.fixture(scope="session")
def detector(model_folder):
    return Detector.load(model_folder)


@pytest.fixture(scope="session")
def savedmodel(exports, detector, tmp_path_factory):
    """The folder of version 1."""
    return exports.export_savedmodel(detector, tmp_path_factory.mktemp("savedmodel")).path


@pytest.fixture(scope="session")
def tflite(exports, detector, tmp_path_factory):
    return exports.export_tflite(detector, tmp_path_factory.mktemp("tflite")).path


@pytest.fixture(scope="session")
def onnx(exports, detector, tmp_path_factory):
    pytest.importorskip("tf2onnx")
    return exports.export_onnx(detector, tmp_path_factory.mktemp("onnx")).path
