import json

import numpy as np
import pytest

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.cli.main import main
from keras_uncertainty.zoo import create_model, train
from keras_uncertainty.zoo.audit import audit, render_report
from keras_uncertainty.zoo.audit.probe import Probe
from keras_uncertainty.zoo.audit.rivals import jensen_shannon

SMALL = {"epochs": 4, "batch_size": 8, "learning_rate": 0.02, "filters": 8, "hidden_units": 8}


@pytest.fixture(autouse=True)
def short_fits(monkeypatch):
    monkeypatch.setattr("keras_uncertainty.zoo.audit.rivals.default_epochs", lambda _: 8)


@pytest.mark.slow
def test_the_audit_tells_attention_that_decides_from_attention_that_is_ignored(
    toy_corpus, toy_vectors, toy_file, tmp_path, capsys
):
    def trained(name, **settings):
        out = tmp_path / name
        return train(
            name, toy_corpus, out=out, vectors=toy_vectors, refit=False, **SMALL | settings
        )

    deciding = trained("cnn_int_word", attention_only=True, supervision=1.0)
    page = tmp_path / "report.html"
    assert not main(
        ["audit", f"--model={deciding}", f"--data={toy_file}", f"--out={page}", "--json"]
    )
    found = json.loads(capsys.readouterr().out)["findings"]
    assert all(found[name]["favourable"] for name in ("reliance", "cues", "adversary"))
    assert found["reliance"]["figures"]["permuted"] < 0.7
    assert page.read_text().count('class="plot"') == 5

    # Cut the attention's input to the hidden layer, so that pooling alone decides.
    ignoring = Detector.load(trained("cnn_ext_word"))
    hidden = ignoring.keras_model.get_layer("hidden")
    kernel, bias = hidden.get_weights()
    kernel[-16:] = 0
    hidden.set_weights([kernel, bias])
    result = audit(ignoring, toy_corpus)
    assert result.findings["reliance"].favourable is False
    assert min(result.findings["reliance"].figures.values()) > 0.9
    assert result.verdict.startswith("Do not read")
    assert result.verdict in render_report(result)


@pytest.mark.parametrize(
    ("name", "settings"),
    [("cnn_ext_word_perpos", {"heads": 2, "filter_widths": (2, 3)}), ("rnn_att_only", {})],
)
def test_the_opened_network_is_the_same_network(toy_vocabulary, name, settings):
    model = create_model(
        name, toy_vocabulary, cue_vectors=toy_vocabulary.embed(["may"]), **settings
    )
    probe = Probe(model)
    sentences = [toy_vocabulary.ids(text) for text in ("Ana may be far from the sea.", "It is")]
    before = probe.probabilities(sentences)
    np.testing.assert_allclose(probe.probabilities_under(lambda w: w, sentences), before, atol=1e-6)
    np.testing.assert_allclose([w.sum() for w in probe.attention(sentences)], 1, atol=1e-5)

    without_is = probe.probabilities([sentences[1][:1]])[0]
    moved = probe.leave_one_out_importance(sentences)[1][1]
    assert moved == pytest.approx(abs(without_is - before[1]), abs=1e-6)

    gradient = probe.gradient_importance(sentences)[1][0]
    vectors = toy_vocabulary.vectors.copy()
    vectors[sentences[1][0]] *= 1.002
    probe.embedding.set_weights([vectors])
    slope = abs(probe.probabilities(sentences)[1] - before[1]) / 0.002
    assert gradient == pytest.approx(slope, rel=0.05, abs=2e-4)


def test_divergence_runs_from_zero_to_one():
    first, second = np.float32([[1, 0], [0.5, 0.5]]), np.float32([[0, 1], [2, 2]])
    np.testing.assert_allclose(jensen_shannon(first, second), [1, 0], atol=1e-6)


def test_a_model_without_attention_is_refused(toy_vocabulary):
    with pytest.raises(KuzError, match="no attention"):
        audit(Detector.from_model(create_model("cnn", toy_vocabulary), toy_vocabulary), "starter")
