"""What is slow to do layer by layer, done once on a model that holds them all."""

import subprocess
import sys

import keras
import numpy as np
import pytest
from keras import ops

from tests.layers import batch
from tests.layers.cases import CASES
from tests.layers.checks import BACKEND, assert_close, at_once, randomise

LOAD_AND_CALL = """
import keras, numpy as np
import keras_uncertainty.layers

model = keras.saving.load_model("model.keras")
np.savez("outputs.npz", *model.predict_on_batch(list(np.load("ids.npz").values())))
"""


@pytest.fixture(scope="module")
def model():
    ids = batch.placeholders()
    inputs = batch.embed(batch.embeddings(), ids)
    outputs = []
    for case in CASES.values():
        layer = case.make()
        outputs += keras.tree.flatten(case.call(layer, inputs))
        randomise(layer)
    return keras.Model(ids, outputs)


@pytest.mark.slow
def test_a_saved_model_loads_in_a_new_process(model, tmp_path):
    model.save(tmp_path / "model.keras")
    np.savez(tmp_path / "ids.npz", *batch.IDS)
    subprocess.run([sys.executable, "-c", LOAD_AND_CALL], cwd=tmp_path, check=True)
    assert_close(
        list(np.load(tmp_path / "outputs.npz").values()), at_once(lambda: model(list(batch.IDS)))
    )


@pytest.mark.skipif(BACKEND != "tensorflow", reason="exports are made with TensorFlow")
@pytest.mark.slow
def test_savedmodel_and_tflite_match_keras_at_any_shape(model, tmp_path):
    import tensorflow as tf
    from ai_edge_litert.interpreter import Interpreter

    named = {f"output_{i:02}": output for i, output in enumerate(model.outputs)}
    keras.Model(model.inputs, named).export(tmp_path, verbose=False)
    saved = tf.saved_model.load(tmp_path).signatures["serving_default"]
    converter = tf.lite.TFLiteConverter.from_saved_model(str(tmp_path), ["serving_default"])
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS]
    lite = Interpreter(model_content=converter.convert()).get_signature_runner()

    one_token = batch.Inputs(*(ids[(slice(1),) * ids.ndim] for ids in batch.IDS))
    for ids in (batch.IDS, one_token):
        expected = dict(zip(named, model(list(ids)), strict=True))
        assert_close(saved(**ids._asdict()), expected)
        assert_close(lite(**ids._asdict()), expected)


def test_compiled_training_lowers_the_loss(model):
    sizes = (ops.log1p(ops.square(out)) for out in model.outputs)  # Some logits are huge.
    flat = [ops.sum(size, axis=tuple(range(1, size.ndim))) for size in sizes]
    trained = keras.Model(model.inputs, ops.stack(flat, axis=1))
    trained.compile(keras.optimizers.SGD(1e-3), "mae")
    targets = np.zeros((len(batch.X_MASK), len(flat)))
    before, after = (trained.train_on_batch(list(batch.IDS), targets) for _ in range(2))
    assert after < before
