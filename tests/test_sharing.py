"""Model cards, and `Detector.save`."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.evaluation import calibrate
from keras_uncertainty.manifest import Manifest
from keras_uncertainty.model_card import render_card
from keras_uncertainty.zoo import train
from tests.conftest import some_quick

STORED = Path(__file__).with_name("stored")
TEXTS = ["Ana may be Basque.", "It thinks it is new, but it is not closed.", "It is old.", ""]


def card(folder):
    return (folder / "README.md").read_text("utf-8")


@pytest.fixture
def trained(toy_corpus, tmp_path):
    return train("svm_cues", toy_corpus, out=tmp_path / "model")


def test_a_trained_model_has_a_card_with_its_own_figures(trained):
    text, dev = card(trained), Manifest.load(trained).dev
    assert "trained on 180 sentences of `toy`" in text
    assert f"dev split of {dev['sentences']} sentences. The model was then trained again" in text
    figures = (f"{100 * dev[name]:.1f}" for name in ("precision", "recall", "f1", "accuracy"))
    assert f"| {' | '.join(figures)} |" in text
    assert "does not say which words" in text.partition("## Limits")[2]
    assert "word vectors" not in text


def test_a_card_credits_the_data_of_every_earlier_run(trained):
    first = {"corpus": "szeged+starter", "sentences": 30000, "teachers": ["t"], "unlabelled": 1200}
    training = {"corpus": "mine.csv", "sentences": 50, "fine_tuned_from": first}
    text = render_card(replace(Manifest.load(trained), training=training))
    now, before = text.split("Before that:")
    assert "fine-tuned on 50 sentences of `mine.csv`" in now
    assert all(part in before for part in ("30,000", "1,200", "Szarvas", "model-labelled"))


def test_a_card_of_three_classes_gives_f1_once_and_names_its_vectors():
    manifest = Manifest.load(STORED / "2" / "three_classes")
    training = manifest.training | {"vectors": "multilingual"}
    text = render_card(replace(manifest, training=training))
    assert "| Precision | Recall | Macro F1 | Accuracy |" in text
    assert "paraphrase-multilingual-MiniLM" in text


def test_names_stay_text_in_a_card(trained):
    name = "`<img src=x>\n\n# [a](b) \x1b"
    training = {"corpus": name, "sentences": 1}
    manifest = replace(Manifest.load(trained), model=name, labels=(name, ""), training=training)
    page = MarkdownIt().render(render_card(manifest))
    assert page.count("&lt;img") == 3
    assert not any(part in page for part in ("<img", "<a ", "\x1b"))


def test_a_calibrated_copy_has_a_card_of_its_own(trained, toy_corpus, tmp_path):
    mine = replace(toy_corpus, name="mine.csv", examples=toy_corpus.examples[:90])
    text = card(calibrate(trained, mine, tmp_path / "copy"))
    assert "fitted to 90 sentences of `mine.csv`" in text
    assert "on the 90 sentences that it was calibrated on" in text
    assert "180 sentences of `toy`" in text


def test_overwriting_replaces_a_card_unless_it_was_edited(trained, toy_corpus, caplog):
    train("svm_cues", replace(toy_corpus, name="second"), out=trained, overwrite=True)
    assert "`second`" in card(trained)
    (trained / "README.md").write_text("Mine")
    Detector.load(trained).save(trained, overwrite=True)
    train("svm_cues", toy_corpus, out=trained, overwrite=True)
    assert card(trained) == "Mine"
    assert "is your own text" in caplog.text
    (trained / "README.md").unlink()
    assert Detector.load(trained).manifest.training["corpus"] == "toy"


@pytest.mark.parametrize("version", ["1", "2"])
@pytest.mark.parametrize(
    "name",
    some_quick(
        ["export_numpy", "export_tflite", "crf_cues", "cue_tagger"], "export_numpy", "crf_cues"
    ),
)
def test_a_saved_model_predicts_the_same(tmp_path, version, name):
    detector = Detector.load(STORED / version / name)
    detector.threshold, detector.labels = 0.25, ("fact", "hedge")
    copy = Detector.load(detector.save(tmp_path / "copy"))
    assert copy.predict(TEXTS) == detector.predict(TEXTS)
    assert (copy.threshold, copy.labels) == (0.25, ("fact", "hedge"))
    assert "at least 0.25" in card(tmp_path / "copy")


def test_saving_keeps_the_kinds_and_says_which_the_scores_are_for(tmp_path):
    detector = Detector.load(STORED / "2/export_numpy", kinds="negation")
    copy = Detector.load(detector.save(tmp_path / "copy"))
    assert copy.kinds == ("negation",)
    assert copy.predict(TEXTS) == detector.predict(TEXTS)
    copy.threshold = 0.99
    text, original = card(copy.save(tmp_path / "again")), detector.manifest
    assert f"threshold {original.threshold:.2f} and for the kinds `{original.kinds[0]}`" in text


def test_an_unchanged_copy_keeps_the_authors_card(tmp_path, monkeypatch, trained):
    (trained / "README.md").write_text("Mine")
    monkeypatch.chdir(tmp_path)
    detector = Detector.load("model")
    monkeypatch.chdir(trained)
    assert card(detector.save(tmp_path / "copy")) == "Mine"
    with pytest.raises(KuzError, match="already"):
        detector.save(tmp_path / "copy")


def test_a_keras_model_of_ones_own_is_saved_only_if_it_loads_again(toy_vocabulary, tmp_path):
    keras = pytest.importorskip("keras")

    def detector(*more):
        words = keras.layers.Embedding(len(toy_vocabulary), 4, mask_zero=True)
        layers = [words, keras.layers.GlobalAveragePooling1D(), keras.layers.Dense(1, "sigmoid")]
        model = keras.Sequential([keras.Input((None,), dtype="int32"), *layers, *more])
        return Detector.from_model(model, toy_vocabulary, threshold=0.4)

    own = detector()
    assert Detector.load(own.save(tmp_path / "own")).predict(TEXTS[:3]) == own.predict(TEXTS[:3])
    assert "was not recorded" in card(tmp_path / "own")
    with pytest.raises(KuzError, match="would not load again"):
        detector(keras.layers.Lambda(lambda x: x)).save(tmp_path / "lambda")
    assert [path.name for path in tmp_path.iterdir()] == ["own"]


def test_what_a_folder_cannot_hold_is_refused(tmp_path):
    for detector, message in (
        (Detector.load(STORED / "2/export_numpy", rules={"it": "negation"}), "cannot hold rules"),
        (Detector.load(STORED / "2/export_tflite", kinds="negation"), "kinds in its graph"),
    ):
        with pytest.raises(KuzError, match=message):
            detector.save(tmp_path / "copy")
    assert not any(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.usefixtures("exports")
def test_a_savedmodel_is_not_saved_again(tmp_path):
    with pytest.raises(KuzError, match="SavedModel"):
        Detector.load(STORED / "2/export_savedmodel").save(tmp_path / "copy")


def test_a_folder_that_changed_since_loading_is_not_copied(toy_corpus, tmp_path):
    folder = shutil.copytree(STORED / "1/svm_cues", tmp_path / "model")
    detector = Detector.load(folder)
    train("svm_cues", replace(toy_corpus, name="other"), out=folder, overwrite=True)
    with pytest.raises(KuzError, match="has changed"):
        detector.save(tmp_path / "copy")
