import csv
import io
import json
import os
import subprocess
import sys

import pytest

from keras_uncertainty.cli.main import main
from keras_uncertainty.zoo import list_models, train
from tests.conftest import kuz_process


@pytest.fixture(scope="module")
def svm(toy_corpus, tmp_path_factory):
    return train("svm_cues", toy_corpus, out=tmp_path_factory.mktemp("svm"))


def test_help_and_list_import_no_heavy_library():
    code = (
        "import sys; from keras_uncertainty.cli.main import main; main(['--help']); main(['list']);"
        "sys.exit(bool({'tensorflow', 'keras', 'sklearn', 'gensim'} & set(sys.modules)))"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.returncode == 0
    assert "cnn_ext_word_perpos" in result.stdout


def test_list(kuz):
    assert [model["name"] for model in json.loads(kuz("list", "--json").out)] == list_models()
    assert "learning_rate" in kuz("list", "cnn").out


@pytest.mark.slow
def test_the_bare_command_trains_offline_and_quietly(tmp_path):
    arguments = ("train", "cnn_ext_word", "--vectors", "word2vec", "--epochs", 1)
    result = kuz_process(*arguments, "--set", "filter-widths=2,3", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert "kuz predict --model runs/1 " in result.stdout
    assert "kuz export --model runs/1 " in result.stdout
    notes = [line.split()[0] for line in result.stderr.splitlines()]
    assert notes == ["Training", "Fitting", "Using", "Epoch", "Refitting", "Using", "Epoch", "The"]
    assert "--data szeged" in result.stderr
    assert os.listdir(tmp_path / "runs") == ["1"]  # noqa: PTH208
    manifest = json.loads((tmp_path / "runs/1/manifest.json").read_text())
    assert manifest["settings"]["filter_widths"] == [2, 3]


def test_no_network_names_the_offline_vectors(tmp_path, server):
    hub = {"HF_ENDPOINT": server.url, "HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    result = kuz_process("train", "cnn", cwd=tmp_path, **hub)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert "--vectors word2vec" in line
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train cnn_ext", "Did you mean"),
        ("train cnn --data absent.csv", "No file or corpus named absent.csv"),
        ("train cnn --data broken.xml", "not well-formed XML"),
        ("train cnn --data one.csv", "needs both classes"),
        ("train cnn --vectors absent.bin", "No word vectors"),
        ("train cnn_ext_word --cues absent.txt", "absent.txt"),
        ("train cnn --set filters=many", "not a valid integer"),
        ("train cnn --set filters", "NAME=VALUE"),
        ("train cnn --set dropout=2", "less than 1"),
        ("train cnn --recipe best", "kuz train --help"),
        ("train svm_cues --epochs 3", "Unknown setting 'epochs'"),
        ("train cnn --plugin absent", "No plugin"),
        ("predict --model absent --text a", "No model at absent"),
        ("predict --model absent absent.txt", "No file at absent.txt"),
        ("predict --text a --only maybe", "Unknown label"),
        ("predict --text a --threshold nan", "not a number"),
        ("predict --text a --out a.xlsx", "Cannot tell the format"),
        ("predict one.csv --out one.csv", "also an input"),
        ("predict one.csv --lines --split", "Leave out --split"),
        ("predict broken.xml --out new.jsonl", "not well-formed XML"),
        ("evaluate --data one.csv --precision 0.9 --threshold 0.1", "Leave out --threshold"),
        ("train", "either a MODEL"),
        ("train cnn --from fast", "either a MODEL"),
        ("train --from fast --vectors word2vec", "keeps the word vectors"),
        ("train cnn --unlabelled one.csv", "Add --teacher"),
        ("train svm_cues --teacher fast", "cannot learn from a teacher"),
        ("train cue_tagger --recipe paper", "no recipe for this model"),
        ("compare a --data starter", "two models"),
        ("explain --model a --text b --out heat.doc", ".html"),
        ("reproduce --model rnn --data sst2", "no such run"),
    ],
)
def test_a_mistake_gives_one_line_and_leaves_nothing(
    capsys, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "broken.xml").write_text("<a><sentence>")
    (tmp_path / "one.csv").write_text("text,label\n" + "a,1\n" * 9)
    assert main(arguments.split())
    out, err = capsys.readouterr()
    (line,) = err.splitlines()
    assert message in line
    assert not out
    assert {path.name for path in tmp_path.iterdir()} == {"broken.xml", "one.csv"}


def test_evaluate_and_compare(kuz, svm, toy_file):
    scores = json.loads(kuz("evaluate", "--model", svm, "--data", toy_file, "--json").out)
    perfect = dict.fromkeys(("precision", "recall", "f1", "accuracy"), 1)
    expected = {"sentences": 180, "positives": 90, "cue_scores": None, "mistakes": []} | perfect
    assert {name: scores[name] for name in expected} == expected
    assert "100.00" in kuz("evaluate", "--model", svm, "--data", toy_file).out

    kuz("train", "crf_cues")
    result = json.loads(kuz("compare", "runs/1", svm, "--data", "starter", "--json").out)
    assert result["interval"][0] < result["difference"] < result["interval"][1]
    assert result["first"] > result["second"]
    assert "p = 1.0000, not significant" in kuz("compare", svm, svm, "--data", toy_file).out


def test_text_stays_text(kuz, svm):
    hostile = "=1+1 [bold]may[/bold] \x1b[31m"
    for command in ("predict", "explain"):
        out = kuz(command, "--model", svm, "--text", hostile).out
        assert "[bold]may[/bold] \\x1b[31m" in out
    out = kuz("predict", "--model", svm, "--text", hostile, "--format", "csv").out
    assert next(csv.DictReader(io.StringIO(out)))["text"] == f"'{hostile}"


def test_a_plugin_registers_models(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from keras_uncertainty.zoo import register_model\n"
        "@register_model\ndef mine(vocabulary, depth=2): 'My own.'\n"
    )
    result = kuz_process("--plugin", "mine.py", "list", "mine", "--json", cwd=tmp_path)
    assert json.loads(result.stdout)[0]["settings"]["depth"] == 2


def test_tune_ranks_trials_and_resumes(kuz):
    arguments = ("tune", "hmm_cues", "--search", "smoothing=0.01,1000", "--trials", 2)
    first = kuz(*arguments, "--json")
    best, worst = json.loads(first.out)
    assert (best["settings"], worst["settings"]) == ({"smoothing": 0.01}, {"smoothing": 1000})
    assert best["score"] > worst["score"]
    again = kuz(*arguments)
    assert "Trial" in first.err
    assert "Trial" not in again.err
    assert again.out.endswith("--set smoothing=0.01\n")
    assert "Give more than 0" in kuz("tune", "hmm_cues", "--search", "smoothing=0", status=1).err
