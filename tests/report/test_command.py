import csv
import json
from pathlib import Path

import pytest
from lxml import html

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.cli.report import report
from keras_uncertainty.data import ReadOptions
from keras_uncertainty.report import Report, collect, render_csv, render_json
from tests.report.samples import DOCUMENTS, report_of


def run(*arguments):
    report.main([*arguments, "--model", "fast"], standalone_mode=False)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    Path("in/a.txt").write_text("It may rain. It is June.\n\nThe gene may bind it.")
    Path("in/b.md").write_text("# Notes\n\nIt is **dry**.\n\n```\nmaybe()\n```\n")
    Path("in/c.csv").write_text("id,text\n1,It is cold. It might snow.\n2,It is wet.\n")


def records(*arguments):
    run(*arguments, "--out", "r.json")
    return json.loads(Path("r.json").read_text())


def test_json_counts_prose_documents_and_tables():
    found = records("in")
    assert [(Path(r["source"]).name, r["sentences"], r["uncertain"]) for r in found] == [
        ("a.txt", 3, 2),
        ("b.md", 2, 0),
        ("c.csv", 3, 1),
    ]
    assert (found[0]["share"], found[0]["cues"]) == (0.6667, {"may": 2})
    assert records("in/b.md", "--threshold", "0")[0]["uncertain"] == 2


def test_a_users_rules_add_and_suppress_cues():
    Path("rules.csv").write_text("phrase,kind\nmay,ignore\nJune,possibility\n")
    (found,) = records("in/a.txt", "--rules", "rules.csv")
    assert (found["uncertain"], found["cues"]) == (1, {"june": 1})


def test_the_model_checks_the_kinds():
    with pytest.raises(KuzError, match="kind"):
        records("in", "--kinds", "nonsense")


def test_the_tables_count_the_cues_of_each_kind():
    found = report_of(DOCUMENTS)
    assert json.loads(render_json(found))[0]["kinds"] == {
        "belief": 1,
        "possibility": 1,
        "negation": 1,
    }
    rows = csv.DictReader(render_csv(found).splitlines())
    assert [row["kind_negation"] for row in rows] == ["1", "0", "0"]


def test_csv_holds_no_formula():
    Path("=1+1.txt").write_text("It may rain.")
    run("=1+1.txt", "--out", "r.csv")
    (row,) = csv.DictReader(Path("r.csv").read_text().splitlines())
    assert (row["source"], row["uncertain"], row["cues"]) == ("'=1+1.txt", "1", "may (1)")


def test_the_page_keeps_paragraphs_headings_and_rows():
    run("in", "--out", "r.html")
    texts = html.parse("r.html").find(".//*[@id='texts']")
    assert [(e.tag, e.text_content()) for e in texts.iterfind(".//div/*")] == [
        ("p", "It may rain. It is June."),
        ("p", "The gene may bind it."),
        ("h3", "Notes"),
        ("p", "It is dry."),
        ("p", "line 2"),
        ("p", "It is cold. It might snow."),
        ("p", "line 3"),
        ("p", "It is wet."),
    ]


def test_a_bad_file_stops_the_report_unless_it_is_skipped():
    Path("bad.pdf").write_text("No PDF.")
    with pytest.raises(KuzError, match=r"bad\.pdf is damaged.*--skip-bad"):
        run("in", "bad.pdf", "--out", "r.html")
    assert not Path("r.html").exists()
    run("in", "bad.pdf", "--out", "r.html", "--skip-bad")
    assert "bad.pdf is damaged" in Path("r.html").read_text("utf-8")
    assert len(records("bad.pdf", "in", "--skip-bad")) == 3
    with pytest.raises(KuzError, match="None of the files"):
        records("bad.pdf", "--skip-bad")


@pytest.mark.parametrize("out", ["in/r.html", "in/r.csv", "in/r.json"])
def test_a_report_within_the_folder_can_be_made_again(out):
    run("in", "--out", out)
    first = Path(out).read_bytes()
    run("in", "--out", out)
    assert Path(out).read_bytes() == first


@pytest.mark.parametrize(("out", "message"), [("in/c.csv", "also an input"), ("r.pdf", "format")])
def test_an_unfit_out_is_refused(out, message):
    with pytest.raises(KuzError, match=message):
        run("in", "--out", out)


def test_collecting_refuses_a_model_of_three_classes():
    detector = Detector.load(Path(__file__).parents[1] / "stored" / "2" / "three_classes_svm")
    with pytest.raises(KuzError, match="A report is for two classes"):
        collect(Report("svm", 0.5), [Path("in/a.txt")], detector, ReadOptions())
