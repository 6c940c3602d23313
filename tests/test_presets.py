import json
import shutil
import subprocess
import sys

import pytest

from keras_uncertainty import Cue, Detector, KuzError
from keras_uncertainty.data import load_corpus
from keras_uncertainty.evaluation import evaluate
from keras_uncertainty.inference.loading import PRESETS, find_model

TEXTS = ["X may be Basque.", "X is Basque.", "", "These results suggest a role for p53."]
#: The least F1 of each preset, in percent: about a point below what the shipped weights have.
FLOORS = {
    "general": ("szeged", 86),
    "fast": ("szeged", 84),
    "bio": ("bio", 86),
    "wiki": ("wiki", 64),
}


def test_the_default_answers_offline_without_a_heavy_library():
    code = (
        "import sys; from keras_uncertainty.cli.main import main;"
        "main(['predict', '--text', 'X may be Basque.']);"
        "sys.exit(bool({'tensorflow', 'keras', 'scipy', 'rich', 'pooch'} & set(sys.modules)))"
    )
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    label, _, cue, *_ = output.splitlines()[1].split()
    assert (label, cue) == ("uncertain", "may")


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_marks_the_hedge_and_has_a_card(name):
    hedged, *plain = Detector.load(name).predict(["X is probably Basque.", *TEXTS[1:3]])
    assert hedged.cues == (Cue("probably", 5, 13),)
    assert [prediction.label for prediction in plain] == [0, 0]
    card = (find_model(name) / "README.md").read_text("utf-8")
    assert all(f"## {title}" in card for title in ("Data and credit", "Scores", "Limits"))


@pytest.mark.parametrize("name", ["general", "fast"])
def test_news_and_reviews_get_the_head_for_hedges(name):
    texts = [
        "The strike could delay flights until Monday, a spokeswoman for the airline said.",
        "Several passengers were taken to hospital on Tuesday, police said.",
        "The battery might last a week if you don't use it much.",
        "I bought two of these and both work fine.",
    ]
    found = [[cue.text for cue in p.cues] for p in Detector.load(name).predict(texts)]
    assert found == [["could"], [], ["might"], []]


def test_the_presets_take_at_most_60_mb():
    files = find_model(None).parent.rglob("*")
    assert sum(path.stat().st_size for path in files if path.is_file()) < 60e6


def test_the_shipped_savedmodel_is_fast():
    served = Detector.load(find_model("fast") / "savedmodel").predict(TEXTS)
    for found, expected in zip(served, Detector.load("fast").predict(TEXTS), strict=True):
        assert found.probability == pytest.approx(expected.probability, abs=1e-4)
        assert (found.label, found.cues) == (expected.label, expected.cues)


@pytest.mark.parametrize("name", PRESETS)
def test_a_card_gives_the_scores_of_the_shipped_weights(real_data, name):
    card = (find_model(name) / "README.md").read_text("utf-8")
    corpus = "wiki" if name == "wiki" else "bio"
    result = evaluate(Detector.load(name), load_corpus(corpus, "test").examples)
    [row] = (line.split(" | ") for line in card.splitlines() if line.startswith(f"| {corpus} "))
    assert float(row[3]) == pytest.approx(100 * result.scores.f1, abs=0.1)


def test_a_users_model_of_the_same_name_wins_but_a_plain_folder_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bio").mkdir()
    shutil.copytree(find_model("fast"), "general")
    assert find_model("bio").is_absolute()
    assert Detector.load("general").manifest == Detector.load("fast").manifest
    assert Detector.load().manifest != Detector.load("fast").manifest


@pytest.mark.parametrize("file", ["words.npz", "tagger.npz", "vocabulary.json", "manifest.json"])
def test_a_damaged_copy_is_named_as_such(tmp_path, file):
    folder = shutil.copytree(find_model("fast"), tmp_path / "copy")
    (folder / file).write_bytes((folder / file).read_bytes()[:-40])
    with pytest.raises(KuzError, match=f"{file} is missing or damaged"):
        Detector.load(folder)


def test_evaluate_reports_cues_mistakes_a_plot_and_a_threshold(kuz, tmp_path):
    arguments = ("evaluate", "--model", "bio", "--data", "starter")
    usual = json.loads(kuz(*arguments, "--json", "--mistakes", 2, "--plot", "curve.png").out)
    assert 0 < usual["cue_scores"]["f1"] < usual["f1"]
    assert 0 < usual["unknown_word_rate"] < 0.1
    assert len(usual["mistakes"]) == 2
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")
    out, err = kuz(*arguments, "--json", "--recall", 1)
    assert json.loads(out)["recall"] == 1 > usual["recall"]
    assert "no fair test" in err
    assert "worst mistakes" in kuz(*arguments).out
