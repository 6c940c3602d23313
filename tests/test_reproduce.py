import json
import shutil

import pytest

from keras_uncertainty.cli.main import main
from keras_uncertainty.zoo.experiments.paper import CONTROL, ROWS
from keras_uncertainty.zoo.experiments.results import pair_key
from keras_uncertainty.zoo.experiments.runs import Run, plan_runs
from keras_uncertainty.zoo.experiments.tables import render_tables


def test_the_plan_covers_every_published_figure():
    runs = set(plan_runs(seeds=3))
    for model, row in ROWS.items():
        for corpus in ("wiki", "bio", "sst2"):
            published = getattr(row, corpus) is not None or model == CONTROL
            assert (Run(corpus, model, "default", 0) in runs) == published
    assert {run.model for run in runs if run.seed == 2} == {
        "cnn",
        "cnn_int_word",
        "cnn_ext_word",
        CONTROL,
    }
    assert {run.model for run in runs if run.recipe == "paper"} == {"cnn", "cnn_ext_word"}


def test_tables_show_spread_stars_and_gaps():
    def run(model, seed, f1):
        test = {"f1": f1, "precision": 0.5, "recall": 0.5}
        return {
            "corpus": "bio",
            "model": model,
            "recipe": "default",
            "seed": seed,
            "metric": "f1",
            "test": test,
        }

    results = {
        "runs": [
            run("cnn", 0, 0.84),
            run("cnn", 1, 0.86),
            run("svm_cues", 0, 0.7),
            run("rnn", 0, 0.83),
        ],
        "p_values": {
            pair_key("bio", "default", "cnn", "svm_cues"): 0.01,
            pair_key("bio", "default", "cnn", "rnn"): 0.3,
        },
    }
    tables = render_tables(results)
    assert "| 1 | `svm_cues` | not run | 62.01\\* | 70.00\\* | 78.64\\* |" in tables
    assert "| 2 | `rnn` | not run | 59.82\\* | 83.00 | 84.69 |" in tables
    assert "| 3 | `cnn` | not run | 64.94 | **85.00 ± 1.41** | 84.23 |" in tables
    assert "Table 4" not in tables


@pytest.mark.slow
def test_reproduce_runs_side_by_side_and_resumes(
    toy_file, toy_vectors, tmp_path, monkeypatch, capsys
):
    (tmp_path / "wiki").mkdir()
    for split in ("train", "test"):
        shutil.copy(toy_file, tmp_path / f"wiki/{split}.jsonl")
    monkeypatch.setenv("KUZ_DATA_DIR", str(tmp_path))
    out = tmp_path / "out"
    command = f"reproduce --out {out} --data wiki --recipe default --seeds 1 --jobs 2".split()
    command += ["--vectors", str(toy_vectors), "--set", "epochs=1", "--model", "svm_cues"]

    assert not main(command)
    assert not main([*command, "--model", "hmm_cues", "--model", "cnn_ext_word"])
    printed = capsys.readouterr()
    assert "3 runs, of which 1 are done already" in printed.err
    results = json.loads((out / "results.json").read_text())
    assert {run["model"] for run in results["runs"]} == {"svm_cues", "hmm_cues", "cnn_ext_word"}
    assert (out / "tables.md").read_text() == render_tables(results)
    assert render_tables(results) in printed.out
    assert len(list(out.glob("f1-by-*.png"))) == 2

    assert main([*command, "--set", "epochs=2"])
    assert "Pick another --out" in capsys.readouterr().err
