import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.data import load_corpus
from keras_uncertainty.evaluation import evaluate
from keras_uncertainty.evaluation.report import count_kinds_of
from keras_uncertainty.inference.loading import PRESETS, find_model
from tests.hard_cases import HARD_CASES
from tests.test_kinds import in_full

TEXTS = ["X may be Basque.", "X is Basque.", "", "These results suggest a role for p53."]
#: The least F1 of each preset, in percent: about a point below what the shipped weights have.
FLOORS = {
    "general": ("szeged", 83.5),
    "fast": ("szeged", 82),
    "bio": ("bio", 85),
    "wiki": ("wiki", 65.5),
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
    assert output.endswith(" may (possibility)         X [may be Basque].\n")


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_marks_the_hedge_and_has_a_card(name):
    detector = Detector.load(name)
    hedged, *plain = detector.predict(["X is probably Basque.", *TEXTS[1:3]])
    [cue] = hedged.cues
    assert (cue.text, cue.start, cue.kind in detector.kinds) == ("probably", 5, True)
    assert "probably Basque" in cue.scope.text
    assert [prediction.label for prediction in plain] == [0, 0]
    card = (find_model(name) / "README.md").read_text("utf-8")
    assert all(f"## {title}" in card for title in ("Data and credit", "Scores", "Limits"))


def test_news_and_reviews_get_their_cues():
    texts = [
        "The strike could delay flights until Monday, a spokeswoman for the airline said.",
        "Several passengers were taken to hospital on Tuesday, police said.",
        "The battery might last a week if you don't use it much.",
        "I bought two of these and both work fine.",
    ]
    found = [[cue.text for cue in p.cues] for p in Detector.load().predict(texts)]
    assert found == [["could"], [], ["might"], []]


def test_the_default_is_right_on_the_hard_cases_but_one():
    """Its card names the known miss: "indicates that" is nearly always a hedge in the corpora."""
    wrong = {p.text for p in Detector.load().predict(HARD_CASES) if p.label != HARD_CASES[p.text]}
    assert wrong <= {"The red light indicates that the battery is low."}


def test_a_cue_starts_and_ends_at_the_edge_of_a_word():
    [found] = Detector.load().predict(["I'm not sure this works."])
    assert [cue.text for cue in found.cues] == ["not sure"]


@pytest.mark.parametrize("name", ["general", "fast"])
def test_the_user_chooses_the_kinds(kuz, name):
    text = "No fracture, but it may be infected if untreated."
    arguments = ("predict", "--model", name, "--text", text, "--format", "jsonl")
    record = json.loads(kuz(*arguments, "--kinds", "possibility,negation").out)
    counted, others = ([(c["text"], c["kind"]) for c in record[k]] for k in ("cues", "other_cues"))
    assert counted == [("No", "negation"), ("may", "possibility")]
    assert ("if", "condition") in others
    assert record["cues"][0]["scope"]["text"] == "No fracture"


def test_the_presets_take_at_most_40_mb():
    files = find_model(None).parent.rglob("*")
    assert sum(path.stat().st_size for path in files if path.is_file()) < 40e6


def test_the_shipped_savedmodel_is_fast():
    served = Detector.load(find_model("fast") / "savedmodel")
    fast = Detector.load("fast")
    assert served.predict_proba(TEXTS) == pytest.approx(fast.predict_proba(TEXTS), abs=1e-4)
    assert in_full(served, TEXTS) == in_full(fast, TEXTS)


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_is_as_accurate_as_its_floor_and_its_card_say(real_data, name):
    (corpus_name, floor), detector = FLOORS[name], Detector.load(name)
    corpus = load_corpus(corpus_name, "test")
    count_kinds_of(corpus, detector)
    f1 = 100 * evaluate(detector, corpus.examples).scores.f1
    assert f1 >= floor
    lines = (find_model(name) / "README.md").read_text("utf-8").splitlines()
    [row] = (line.split(" | ") for line in lines if line.startswith(f"| {corpus_name} "))
    assert float(row[3]) == pytest.approx(f1, abs=0.1)


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_finds_the_hedges_of_the_bundled_corpus(name):
    """This floor needs no download. The corpus is model-labelled, and no preset trained on it."""
    result = evaluate(Detector.load(name), load_corpus("starter", "test").examples)
    assert result.average_precision >= 0.85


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


def test_a_presets_word_vectors_and_tagger_are_parts_for_another_network():
    keras = pytest.importorskip("keras")
    preset = Detector.load("fast")
    network = preset.keras_model
    vocabulary = preset.vocabulary.with_vectors(network.get_layer("words").get_weights()[0])
    may, might, table = vocabulary.embed(["may", "might", "table"])
    assert np.linalg.norm(may - might) < np.linalg.norm(may - table)

    tags = keras.Model(network.input, network.get_layer("tagger").output)
    scores = keras.ops.convert_to_numpy(tags(vocabulary.encode(["It may rain."])))
    assert scores[0, :, 0, preset.manifest.all_kinds.index("possibility")].argmax() == 1
