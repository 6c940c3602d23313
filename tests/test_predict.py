"""`kuz predict`, from each kind of input to each kind of output."""

import csv
import datetime
import gzip
import io
import json
import os
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest

from keras_uncertainty import Detector, cores
from keras_uncertainty.data import load_corpus
from keras_uncertainty.data.records import BLOCK_RECORDS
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
    assert [row["cues"] for row in predict("--text", PLAIN, "--threshold", 1)] == [[]]


@pytest.mark.parametrize("name", ["o.jsonl", "o.csv.gz", "o.parquet", "o.xml"])
def test_each_output_reads_back_as_a_corpus(kuz, name):
    texts = [f"A & <B>\r\n said: {HEDGED}", PLAIN]
    write("a.jsonl", "\n".join(json.dumps({"text": text}) for text in texts))
    assert not kuz("predict", "a.jsonl", "--out", name).out
    first, second = load_corpus(name).examples
    assert [(e.text, e.label) for e in (first, second)] == [(texts[0], 1), (texts[1], 0)]
    assert "may" in first.text[slice(*first.cues[0])]


def test_parquet_keeps_its_types(kuz, predict):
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
    assert column(predict("a.parquet"), "day") == ["2020-01-02", None]

    write("empty.txt", "")
    kuz("predict", "empty.txt", "--out", "c.parquet")
    assert parquet.read_table("c.parquet").num_rows == 0


@pytest.mark.parametrize(
    ("second", "out", "message"),
    [({"n": 1.5}, "o.parquet", "no one Parquet type"), ({"m": 1}, "o.csv", "the column 'm'")],
)
def test_a_value_that_the_output_cannot_hold_is_refused(kuz, second, out, message):
    rows = [{"text": "It is.", "n": 1}] * BLOCK_RECORDS + [{"text": "It is."} | second]
    write("a.jsonl", "\n".join(map(json.dumps, rows)))
    assert message in kuz("predict", "a.jsonl", "--model", "fast", "--out", out, status=1).err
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


@pytest.mark.slow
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
    text = ("predict", "--text", "It may rain.")
    assert "[\x1b[1;30;43mmay\x1b[0m rain]" in on_a_terminal(*text)
    assert "1 sentences" in on_a_terminal(*text, "--out", tmp_path / "a.csv")


def test_csv_in_a_terminal_has_no_escape_codes():
    shown = on_a_terminal("predict", "--text", "It \x1b[2J is.", "--format", "csv")
    assert "\\x1b[2J" in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize("stream", ["stdin", "stdout"])
def test_an_input_is_not_overwritten_through_a_redirection(kuz, monkeypatch, stream):
    content = json.dumps({"text": PLAIN}) + "\n"
    write("a.jsonl", content)
    arguments = ("--out", "a.jsonl") if stream == "stdin" else ("a.jsonl",)
    with Path("a.jsonl").open("r" if stream == "stdin" else "a") as file:
        monkeypatch.setattr(sys, stream, file)
        result = kuz("predict", "--input-format", "jsonl", *arguments, status=1)
    assert "also an input" in result.err
    assert Path("a.jsonl").read_text() == content


@pytest.mark.parametrize("name", ["Hedged", "hedged", " HEDGED", "Uncertain"])
def test_only_takes_a_models_own_label_in_any_case(predict, monkeypatch, name):
    detector = Detector.load("fast")
    detector.labels = ("Plain", "Hedged")
    monkeypatch.setattr(Detector, "load", lambda *_, **__: detector)
    assert column(predict("--text", f"{HEDGED} {PLAIN}", "--only", name), "text") == [HEDGED]


def test_windows_gets_no_more_workers_than_it_can_wait_for(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(128), raising=False)
    monkeypatch.setattr(cores, "sys", type("sys", (), {"platform": "win32"}))
    assert (cores.available_cores(), cores.most_workers(100), cores.most_workers(4)) == (61, 61, 4)


@pytest.fixture
def batches(monkeypatch):
    """The size of each batch that the detector gets, and the most BLAS threads at that time."""
    from threadpoolctl import threadpool_info

    seen, predict = [], Detector.predict

    def noting(self, texts):
        blas = [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
        seen.append((len(texts), max(blas, default=1)))
        return predict(self, texts)

    monkeypatch.setattr(Detector, "predict", noting)
    return seen


def test_one_job_uses_one_blas_thread(predict, batches):
    from threadpoolctl import threadpool_limits

    with threadpool_limits(2, "blas"):
        predict("--text", PLAIN, "--jobs", 1)
    assert batches[-1] == (1, 1)


def test_small_files_share_a_batch_and_keep_their_order(predict, batches):
    names = [f"in/{number:03}.{('txt', 'csv')[number % 2]}" for number in range(200)]
    for name in names:
        write(name, PLAIN if name.endswith("txt") else f"text\n{PLAIN}")
    assert column(predict("in"), "source") == [str(Path(name)) for name in names]
    assert [size for size, _ in batches] == [200]


@pytest.mark.parametrize("form", ["jsonl", "parquet"])
def test_split_does_not_hold_every_copy_of_a_wide_row(kuz, form):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    row = {"text": f"{PLAIN} " * 600, "other": "x" * 300_000}
    write("a.jsonl", json.dumps(row))
    parquet.write_table(arrow.Table.from_pylist([row]), "a.parquet")
    previous = arrow.default_memory_pool()
    arrow.set_memory_pool(pool := arrow.proxy_memory_pool(previous))
    POOLS.append(pool)
    loaded = Detector.load("fast")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Detector, "load", lambda *_, **__: loaded)
        tracemalloc.start()
        try:
            kuz("predict", f"a.{form}", "--split", "--out", f"b.{form}")
            peak = tracemalloc.get_traced_memory()[1] + pool.max_memory()
        finally:
            tracemalloc.stop()
            arrow.set_memory_pool(previous)
    assert peak < 90_000_000  # The copies take 180 MB.
    assert len(load_corpus(f"b.{form}").examples) == 600


#: Arrow's buffers may outlive a test, and their pool must outlive them.
POOLS = []


@pytest.mark.slow
def test_a_wide_row_comes_back_whole_from_a_worker(tmp_path):
    rows = [{"text": "It is.", "other": ""}] * (6 * BLOCK_RECORDS)
    rows.append({"text": f"{PLAIN} " * 50, "other": "x" * 100_000})
    write(tmp_path / "a.jsonl", "\n".join(map(json.dumps, rows)))
    arguments = ("a.jsonl", "--split", "--model", "fast", "--jobs", 2, "--format", "jsonl")
    lines = kuz_process("predict", *arguments, cwd=tmp_path).stdout.splitlines()
    assert [len(json.loads(line)["other"]) for line in lines[-51:]] == [0] + [100_000] * 50


def test_split_keeps_a_row_without_text(kuz):
    write("a.csv", f"id,text\n1,\n2,{PLAIN}\n3, \n")
    out, err = kuz("predict", "a.csv", "--split", "--format", "jsonl")
    assert [json.loads(line)["id"] for line in out.splitlines()] == ["1", "2", "3"]
    assert "empty in 2 of the 3 rows" in err


def test_a_folder_names_and_counts_what_it_leaves_out(kuz):
    for name in ("in/a.txt", "in/b.odt", "in/c.png", "in/~$a.docx", "elsewhere/d.txt"):
        write(name, PLAIN)
    Path("in/linked").symlink_to("../elsewhere")
    Path("in/broken.txt").symlink_to("absent")
    Path("in/loop.txt").symlink_to("loop.txt")
    out, err = kuz("predict", "in", "--format", "jsonl")
    assert len(out.splitlines()) == 1
    assert "2 files of no known format: in/b.odt, in/c.png" in err
    assert "1 linked folder: in/linked" in err
    assert "2 broken links or special files: in/broken.txt, in/loop.txt" in err


def test_an_unreadable_file_stops_a_folder_unless_it_is_skipped(kuz):
    write("in/a.csv", "id,body\n1,It is.\n")
    write("in/b.txt", PLAIN)
    write("in/c.txt", b"\x89PNG\r\n")
    write("in/d.pdf", "not a PDF")
    write("in/e.xlsx", "not a workbook")
    write("in/f.json", f'["{HEDGED}", oops]')
    error = kuz("predict", "in", status=1).err
    assert "a.csv has no column" in error
    assert "--skip-bad" in error

    out, err = kuz("predict", "in", "--skip-bad", "--format", "jsonl")
    assert [json.loads(line)["text"] for line in out.splitlines()] == [PLAIN, HEDGED]
    assert all(name in err for name in ("a.csv", "c.txt is a PNG", "d.pdf", "e.xlsx"))
    assert "Skipped the rest of a file: in/f.json" in err
    assert err.endswith("Skipped 5 of 6 files.\n")
    for nothing_readable in (["in/a.csv"], ["in/a.csv", "in/c.txt"]):
        kuz("predict", *nothing_readable, "--skip-bad", "--out", "o.csv", status=1)
    assert not Path("o.csv").exists()


MARKDOWN = "# Weather\n\nIt **may** [rain](https://example.org/maybe).\n\n```\nmaybe()\n```\n"


def test_a_documents_offsets_point_into_its_file(predict):
    write("a.md", MARKDOWN)
    heading, row = predict("a.md")
    assert (heading["text"], row["text"]) == ("Weather", "It may rain.")
    assert (row["section"], row["page"], "line" in row) == ("Weather", None, False)
    assert MARKDOWN[row["start"] :].startswith("It **may**")
    assert MARKDOWN[row["cues"][0]["start"] : row["cues"][0]["end"]] == "may"


def test_markdown_can_still_be_read_as_text(predict):
    write("a.md", MARKDOWN)
    for flags in (["--input-format", "text"], ["--lines"]):
        rows = predict("a.md", *flags)
        assert rows[0]["text"] == "# Weather"
        assert "section" not in rows[0]


def test_xml_is_an_article_or_a_corpus_by_its_root(predict):
    write("in/a.xml", f"<article><body><sec><title>T</title><p>{PLAIN}</p></sec></body></article>")
    write("in/b.xml", f"<Annotation><sentence>{PLAIN}</sentence></Annotation>")
    article, corpus = (row for row in predict("in") if row["text"] == PLAIN)
    assert (article["section"], corpus["line"]) == ("T", 1)


@pytest.mark.parametrize("out", ["o.csv", "o.parquet"])
def test_a_folder_that_mixes_formats_has_one_set_of_columns(kuz, out):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    write("in/a.txt", "It is here.\n\n" * (BLOCK_RECORDS + 1))
    write("in/b.csv", f"id,page,start,text\nx,iv,noon,{PLAIN}\n")
    write("in/c.html", f"<h1>Weather</h1><p>{HEDGED}</p>")
    write("in/d.jsonl", json.dumps({"text": PLAIN, "id": 7, "tags": ["a"]}))
    parquet.write_table(arrow.table({"id": [8], "text": [PLAIN]}), "in/e.parquet")
    assert not kuz("predict", "in", "--model", "fast", "--out", out).err
    if out == "o.csv":
        with Path(out).open(newline="") as file:
            rows = [{k: v or None for k, v in row.items()} for row in csv.DictReader(file)]
    else:
        rows = parquet.read_table(out).to_pylist()
    rows = rows[BLOCK_RECORDS:]
    assert column(rows, "id") == [None, "x", None, None, "7", "8"]
    assert column(rows, "section") == [None, None, "Weather", "Weather", None, None]
    assert (rows[1]["input_page"], rows[1]["input_start"], rows[1]["start"]) == ("iv", "noon", None)


def test_plain_text_imports_no_other_formats_library(tmp_path):
    write(tmp_path / "a.txt", PLAIN)
    result = kuz_process("predict", "a.txt", cwd=tmp_path, PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert PLAIN in result.stdout
    assert "numpy" in imported
    assert not imported & {"pyarrow", "python_calamine", "lxml", "markdown_it", "pypdfium2", "docx"}


def test_rules_add_and_suppress_cues(kuz, predict):
    write("rules.csv", "phrase,kind\nbridge,possibility\nmay,ignore\n")
    first, second = predict("--text", PLAIN, "--text", "It may rain.", "--rules", "rules.csv")
    assert (first["label"], column(first["cues"], "text")) == (1, ["bridge"])
    assert (second["label"], second["cues"]) == (0, [])
    flags = ("--rules", "rules.csv", "--out", "rules.csv")
    assert "also an input" in kuz("predict", "--text", PLAIN, *flags, status=1).err


def test_kinds_reach_the_model_and_a_wrong_one_is_named(kuz, monkeypatch):
    assert "kind" in kuz("predict", "--text", PLAIN, "--kinds", "absent", status=1).err
    detector, asked = Detector.load("fast"), []
    monkeypatch.setattr(Detector, "load", lambda _, kinds, rules: asked.append(kinds) or detector)
    kuz("predict", "--text", PLAIN, "--kinds", "belief,negation")
    assert asked == [("belief", "negation")]


@pytest.mark.slow
def test_workers_follow_the_rules_too(large, tmp_path):
    write(tmp_path / "rules.csv", "phrase,kind\nbridge,possibility\n")
    flags = ("--model", "fast", "--rules", "rules.csv", "--jobs", 2, "--format", "jsonl")
    lines = kuz_process("predict", large, *flags, cwd=tmp_path).stdout.splitlines()
    assert [json.loads(line)["label"] for line in lines] == [1] * 20_000
