import gc

import keras
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keras_uncertainty import layers
from keras_uncertainty.inference.declared import named_outputs
from keras_uncertainty.inference.keras_runner import load_keras_model
from keras_uncertainty.layers.compatibility import COMPATIBILITIES
from keras_uncertainty.layers.distribution import DISTRIBUTIONS
from tests.export.models import SENTENCES, needs_tensorflow, own_model, tiny_model

tf = pytest.importorskip("tensorflow")
pytestmark = needs_tensorflow


def folded_graph(model, vocabulary, **options):
    """Return the graph of the folded model, once it has given the model's own outputs."""
    from keras_uncertainty.export.folding import fold
    from keras_uncertainty.export.tracing import trace

    model, ids = named_outputs(model), vocabulary.encode(SENTENCES)
    graph = trace(fold(model, **options), tf.TensorSpec((None, None), tf.int32))
    found = graph(tf.constant(ids))
    for name, expected in model(ids).items():
        np.testing.assert_allclose(found[name], expected, atol=2e-5)
    return graph


def ops_of(graph):
    return {op.type for op in graph.graph.get_operations()}


def stored_floats(graph):
    return sum(variable.shape.num_elements() for variable in graph.variables)


@pytest.mark.parametrize("name", ["cnn_ext_word", "cnn_ext_hidden"])
def test_no_cue_loop_or_convolution_is_left(toy_vocabulary, name):
    from keras_uncertainty.zoo import create_model

    graphs = [
        folded_graph(create_model(name, toy_vocabulary, cue_vectors=cues), toy_vocabulary)
        for cues in (toy_vocabulary.vectors[2:4], toy_vocabulary.vectors[2:])
    ]
    assert stored_floats(graphs[0]) == stored_floats(graphs[1])
    assert not {"While", "StatelessWhile", "Conv2D", "TopKV2"} & ops_of(graphs[1])


def test_the_convolution_can_be_kept(toy_vocabulary):
    model = tiny_model("cnn_ext_word", toy_vocabulary, filters=64)
    kept = folded_graph(model, toy_vocabulary, convolution=False)
    assert "Conv2D" in ops_of(kept)
    assert stored_floats(kept) < stored_floats(folded_graph(model, toy_vocabulary))


@pytest.mark.parametrize(
    "setting",
    [
        {"heads": 2, "filter_widths": (1, 2, 5), "vector_dropout": 0.2, "pool_k": 9},
        {"reduction": "sum", "method": "literal"},
        {"focus": "hidden", "reduction": "sum", "heads": 2},
        *({"compatibility": name} for name in COMPATIBILITIES),
        *({"distribution": name} for name in DISTRIBUTIONS),
    ],
    ids=str,
)
def test_folding_suits_every_setting(toy_vocabulary, setting):
    graph = folded_graph(tiny_model("cnn_ext_word", toy_vocabulary, **setting), toy_vocabulary)
    assert (3, 16) not in [tuple(variable.shape) for variable in graph.variables], "the cues"


@pytest.mark.parametrize("padding", ["same", "causal"])
def test_a_dilated_convolution_without_a_bias(toy_vocabulary, padding):
    convolution = layers.MaskedConv1D(4, 4, padding=padding, dilation_rate=3, use_bias=False)
    model = own_model(toy_vocabulary, convolution, layers.KMaxPerDim(2), keras.layers.Flatten())
    assert "Conv2D" not in ops_of(folded_graph(model, toy_vocabulary))


def test_cues_too_far_apart_for_the_series_keep_their_loop(toy_vocabulary):
    model = tiny_model("cnn_ext_hidden", toy_vocabulary)
    kernel = model.get_layer("attention").cue_kernel
    kernel.assign(30 * kernel)
    assert {"While", "StatelessWhile"} & ops_of(folded_graph(model, toy_vocabulary))


@settings(max_examples=40)
@given(k=st.integers(1, 5), time=st.integers(1, 7), seed=st.integers(0, 99))
def test_pooling_equals_the_layer_even_on_ties_and_masks_with_holes(k, time, seed):
    from keras_uncertainty.export.pooling import k_max_per_dim

    random = np.random.default_rng(seed)
    inputs = tf.constant(random.integers(-2, 3, (6, time, 4)), tf.float32)
    mask = tf.constant(random.random((6, time)) < 0.7)
    expected = layers.KMaxPerDim(k)(inputs, mask=mask)
    np.testing.assert_array_equal(k_max_per_dim(inputs, mask, k), expected)


@pytest.mark.parametrize("models_before", [0, 1])
def test_stored_names_do_not_clash_with_new_ones(toy_vocabulary, tmp_path, models_before):
    keras.backend.clear_session()  # Automatic names start again, as in a new process.
    for _ in range(models_before + 1):
        model = tiny_model("cnn_int_word", toy_vocabulary, heads=2)
    model.save(tmp_path / "model.keras")
    keras.backend.clear_session()
    graph = folded_graph(load_keras_model(tmp_path), toy_vocabulary)
    assert set(graph.structured_outputs) == {"probability", "attention"}


def test_the_tables_outlive_the_folded_model(toy_vocabulary):
    graph = folded_graph(tiny_model("cnn", toy_vocabulary), toy_vocabulary)
    gc.collect()
    assert stored_floats(graph) > 3 * 6 * len(toy_vocabulary)
