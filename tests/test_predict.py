"""`kuz predict`, from each kind of input to each kind of output."""

import csv
import datetime
import gzip
import io
import json
import os
import subprocess
from pathlib import Path

import pytest

from keras_uncertainty.data import load_corpus
from tests.conftest import KUZ, kuz_process

HEDGED, PLAIN = "The results may be wrong.", "The bridge opened in 1932."


@pytest.fixture
def predict(kuz):
    def run(*arguments):
        out = kuz("predict", "--model", "fast", "--format", "jsonl", *arguments).out
        return [json.loads(line) for line in out.splitlines()]

    return run


def write(name, content):
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    data = content.encode() if isinstance(content, str) else content
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)


def column(rows, name):
    return [row.get(name) for row in rows]


def test_a_folder_of_prose(kuz, predict):
    text = f"Title\r\n\r\n{PLAIN} The results\r\nmay be wrong.\r\n"
    write("in/b.TXT", "\ufeff" + text)
    write("in/a.md.gz", HEDGED)
    write("in/.hidden.txt", HEDGED)
    write("in/c.png", b"\x89PNG")
    first, *rows = predict("in")
    assert (first["source"], first["text"]) == (str(Path("in/a.md.gz")), HEDGED)
    assert [text[row["start"] : row["end"]] for row in rows] == column(rows, "text")
    assert column(rows, "label") == [0, 0, 1]
    [cue] = rows[2]["cues"]
    assert text[cue["start"] : cue["end"]] == cue["text"]
    assert "c.png" in kuz("predict", "in").err


def test_lines_and_standard_input(tmp_path):
    def run(*arguments, stdin):
        result = kuz_process("predict", "--format", "jsonl", *arguments, cwd=tmp_path, stdin=stdin)
        return [json.loads(line) for line in result.stdout.splitlines()]

    rows = run("--lines", stdin=f"{PLAIN} {PLAIN}\n\n{'a ' * 1025}\nit may be so")
    assert column(rows, "line") == [1, 3, 4]
    assert column(rows, "truncated") == [False, True, False]
    rows = run("-", "--input-format", "csv", stdin=f"id;Text\n7;{HEDGED}\n")
    assert (rows[0]["id"], rows[0]["label"]) == ("7", 1)


def test_a_table_keeps_its_columns_and_order(predict):
    write("a.csv", f"Export\n\nid;Body;Label;id;\n2;{HEDGED} {PLAIN};x;3;y\n;;\n1;{PLAIN}\n")
    rows = predict("a.csv", "--text-column", "body")
    assert list(rows[0])[:5] == ["id", "Body", "input_Label", "id_4", "column_5"]
    assert [(r["id"], r["line"], r["label"]) for r in rows] == [("2", 4, 1), ("1", 6, 0)]
    assert column(rows, "text") == column(rows, "Body")

    rows = predict("a.csv", "--text-column", "body", "--split")
    assert [(r["id"], r["start"], r["label"]) for r in rows] == [
        ("2", 0, 1),
        ("2", 26, 0),
        ("1", 0, 0),
    ]
    assert "Body" not in rows[0]


def test_a_users_own_offsets_are_not_taken_for_ours(kuz):
    write("a.jsonl", json.dumps({"text": HEDGED, "start": "May", "end": "June"}))
    assert "<ccue>may" in kuz("predict", "a.jsonl", "--format", "xml").out


def test_a_row_without_text_keeps_its_place_and_is_mentioned(kuz):
    write("a.csv", f"id,text\n1,{HEDGED}\nTotal,\n")
    out, err = kuz("predict", "a.csv", "--format", "jsonl")
    assert [json.loads(line)["label"] for line in out.splitlines()] == [1, 0]
    assert err == "The text is empty in 1 of the 2 rows.\n"


def test_only_and_threshold(predict):
    text = ("--text", f"{HEDGED} {PLAIN}")
    assert column(predict(*text, "--only", "certain"), "text") == [PLAIN]
    assert column(predict(*text, "--only", "Uncertain"), "text") == [HEDGED]
    assert column(predict(*text, "--threshold", 0), "label") == [1, 1]
    assert [row["cues"] for row in predict(*text, "--threshold", 1)] == [[], []]


@pytest.mark.parametrize("name", ["o.jsonl", "o.csv.gz", "o.parquet", "o.xml"])
def test_each_output_reads_back_as_a_corpus(kuz, name):
    texts = [f"A & <B>\r\n said: {HEDGED}", PLAIN]
    write("a.jsonl", "\n".join(json.dumps({"text": text}) for text in texts))
    assert not kuz("predict", "a.jsonl", "--out", name).out
    first, second = load_corpus(name).examples
    assert [(e.text, e.label) for e in (first, second)] == [(texts[0], 1), (texts[1], 0)]
    assert "may" in first.text[slice(*first.cues[0])]


def test_parquet_keeps_its_types(kuz):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    table = arrow.table(
        {
            "day": [datetime.date(2020, 1, 2), None],
            "text": [HEDGED, PLAIN],
            "label": arrow.array([None, None], arrow.int8()),
        }
    )
    parquet.write_table(table, "a.parquet")
    kuz("predict", "a.parquet", "--out", "b.parquet")
    found = parquet.read_table("b.parquet")
    assert found.select([0, 1, 2]).rename_columns(table.column_names) == table
    assert found["label"].to_pylist() == [1, 0]
    assert '"day": "2020-01-02"' in kuz("predict", "a.parquet", "--format", "jsonl").out

    write("empty.txt", "")
    kuz("predict", "empty.txt", "--out", "c.parquet")
    assert parquet.read_table("c.parquet").num_rows == 0


@pytest.mark.parametrize(
    ("second", "out", "message"),
    [({"n": 1.5}, "o.parquet", "no one Parquet type"), ({"m": 1}, "o.csv", "the column 'm'")],
)
def test_a_value_that_the_output_cannot_hold_is_refused(kuz, second, out, message):
    write("a.jsonl", json.dumps({"text": PLAIN, "n": 1}))
    write("b.jsonl", json.dumps({"text": PLAIN} | second))
    assert message in kuz("predict", "a.jsonl", "b.jsonl", "--out", out, status=1).err
    assert not Path(out).exists()


def test_every_csv_cell_is_safe_in_a_spreadsheet(kuz):
    write("a.jsonl", json.dumps({"text": "+a;=1", "=b": " @c", "d": "-1.5", "e": -2}))
    out = kuz("predict", "a.jsonl", "--format", "csv").out
    header, row = csv.reader(io.StringIO(out))
    assert (header[1], row[:4]) == ("'=b", ["'+a;=1", "' @c", "-1.5", "-2"])
    assert '"\'+a;=1"' in out


def test_bad_records_stop_the_run_or_are_counted(kuz):
    good = json.dumps({"text": PLAIN}).encode()
    long = json.dumps({"text": "a" * 100_001}).encode()
    write(
        "a.jsonl",
        b"\n".join([good, b"{", b'{"text": "\xe9"}', b"{}", long, b"a" * 5_100_000, good]),
    )
    write("b.csv", 'text,id\na,1,2\n"b"c,2\nd,3\n')
    write("old.jsonl", "kept")
    assert (
        "a.jsonl, line 2: not a JSON"
        in kuz("predict", "a.jsonl", "--out", "old.jsonl", status=1).err
    )
    assert Path("old.jsonl").read_text() == "kept"
    assert len(list(Path().iterdir())) == 3

    out, err = kuz("predict", "a.jsonl", "b.csv", "--skip-bad", "--format", "jsonl")
    assert [json.loads(line)["line"] for line in out.splitlines()] == [1, 7, 4]
    assert "line 3: not utf-8" in err
    assert err.endswith("Skipped 7 bad records.\n")


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "a.jsonl"
    rows = ({"id": n, "text": (PLAIN, HEDGED)[n % 3 == 0]} for n in range(20_000))
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_workers_give_what_one_process_does(large, tmp_path, form):
    for jobs in (1, 2):
        arguments = ("--model", "fast", "--jobs", jobs, "--out", f"{jobs}.{form}")
        assert not kuz_process("predict", large, *arguments, cwd=tmp_path).stderr
    alone, shared = (load_corpus(tmp_path / f"{jobs}.{form}").examples for jobs in (1, 2))
    assert [example.label for example in shared] == [n % 3 == 0 for n in range(20_000)]
    assert shared == alone


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_an_endless_input_streams_and_a_closed_pipe_ends_it_quietly(jobs):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [*KUZ, "predict", "--model", "fast", "--jobs", jobs]
    with (
        subprocess.Popen(["yes", HEDGED], **pipes) as endless,
        subprocess.Popen(command, stdin=endless.stdout, **pipes) as process,
    ):
        assert all(process.stdout.readline() for _ in range(20_000))
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (0, b"")
        endless.kill()


def on_a_terminal(*arguments):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    environment = {k: v for k, v in os.environ.items() if k != "NO_COLOR"} | {"TERM": "xterm"}
    subprocess.run([*KUZ, *arguments], stdout=theirs, stderr=theirs, env=environment, timeout=60)
    shown = os.read(ours, 1 << 16).decode()
    os.close(theirs)
    os.close(ours)
    return shown


def test_a_terminal_gets_highlights_and_progress(tmp_path):
    text = ("predict", "--text", "X may be Basque.")
    assert "X \x1b[1;30;43mmay\x1b[0m be Basque." in on_a_terminal(*text)
    assert "1 sentences" in on_a_terminal(*text, "--out", tmp_path / "a.csv")
