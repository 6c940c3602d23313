"""The transformer reads what its checkpoint was trained on, and has a tagger's outputs."""

import keras
import numpy as np
import pytest

from keras_uncertainty import Detector
from keras_uncertainty.zoo import create_model
from keras_uncertainty.zoo.models.checkpoints import load_pieces
from tests.checkpoints import save_checkpoint
from tests.conftest import some_quick
from tests.export.models import with_random_weights
from tests.test_kinds import in_full

TEXT = "It didn't maybe p53 May."


@pytest.fixture(scope="module", params=some_quick(["bert", "roberta"], "roberta"))
def checkpoint(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    return str(folder), *save_checkpoint(request.param, folder)


def test_a_token_gets_the_checkpoints_own_state_of_its_first_piece(checkpoint):
    folder, tokenizer, backbone = checkpoint
    vocabulary = load_pieces(folder).vocabulary
    ids, theirs = np.array(vocabulary.ids(TEXT)), np.array(tokenizer(TEXT)).tolist()
    assert (ids % len(vocabulary) - 2).tolist() == theirs
    assert vocabulary.ids("May") != vocabulary.ids("may")

    framed = np.array([[tokenizer.start_token_id, *theirs, tokenizer.end_token_id]])
    inputs = {"token_ids": framed, "segment_ids": framed * 0, "padding_mask": np.ones_like(framed)}
    states = backbone({name: inputs[name] for name in backbone.input})
    states = np.array(states["sequence_output"] if isinstance(states, dict) else states)[0, 1:-1]

    model = create_model("transformer", vocabulary, checkpoint=folder)
    front = keras.Model(model.input, keras.tree.flatten(model.get_layer("attention").input)[0])
    found = front(vocabulary.encode([TEXT, f"{TEXT} {TEXT}"]))
    np.testing.assert_allclose(found[0, :6], states[ids < len(vocabulary)], atol=1e-5)


@pytest.mark.slow
def test_its_exports_give_its_kinds_and_scopes(checkpoint, exports, tmp_path):
    folder, *_ = checkpoint
    vocabulary = load_pieces(folder).vocabulary
    settings = {"checkpoint": folder, "kinds": ("possibility", "negation"), "scopes": True}
    model = with_random_weights(create_model("transformer", vocabulary, **settings))
    detector, texts = Detector.from_model(model, vocabulary, 0.0), [TEXT, "", "zzz… be"]
    expected = in_full(detector, texts)
    assert expected[0]
    assert len(detector.explain([TEXT])[0].cue_probability) == 6
    for export in (exports.export_savedmodel, exports.export_tflite):
        exported = Detector.load(export(detector, tmp_path / export.__name__).path)
        assert in_full(exported, texts) == expected
