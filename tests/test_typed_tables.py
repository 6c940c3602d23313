"""JSON, XLSX and Parquet: the columns that are not read reach the output unchanged."""

import datetime
import decimal
import json
import random
import zipfile
from pathlib import Path

import pytest

from keras_uncertainty import KuzError
from keras_uncertainty.data import ReadOptions, load_corpus, workbooks
from keras_uncertainty.data.json_arrays import read_json

arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")

HEDGED, PLAIN = "It may rain.", "The bridge opened in 1932."


@pytest.fixture
def predict(kuz):
    def refuse(constant):
        pytest.fail(f"{constant} is not JSON")

    def run(*arguments):
        out = kuz("predict", "--model", "fast", "--format", "jsonl", *arguments).out
        assert out.isascii()
        return [json.loads(line, parse_constant=refuse) for line in out.splitlines()]

    return run


def write_lines(name, *rows):
    Path(name).write_text("\n".join(map(json.dumps, rows)))


def write_workbook(name, hidden=(), **sheets):
    workbook = pytest.importorskip("openpyxl").Workbook()
    workbook.remove(workbook.active)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in rows:
            sheet.append(row)
    workbook.save(name)


ITEMS = [{"id": 1, "text": HEDGED}, {"id": 2, "text": PLAIN}]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(ITEMS),
        "\ufeff\r\n" + json.dumps(ITEMS, indent=2).replace("\n", "\r\n"),
        "\n".join(json.dumps(item, indent=2) for item in ITEMS),
        "\n".join(map(json.dumps, ITEMS)),
        json.dumps([HEDGED, PLAIN]),
    ],
    ids=["array", "indented", "objects", "lines", "strings"],
)
def test_json_in_each_layout(predict, content):
    Path("a.json").write_bytes(content.encode())
    assert [(row["text"], row["line"]) for row in predict("a.json")] == [(HEDGED, 1), (PLAIN, 2)]


def test_an_array_reads_alike_wherever_its_pieces_end():
    items = [{"text": 'a"],\\', "n": [1e-7, None]}, 125e300, "b", {"text": "\U0001f600" * 9}]
    text = json.dumps(items, indent=1)
    whole = list(read_json(iter([text]), "a", "utf-8"))
    assert [fields for _, fields in whole][::3] == items[::3]
    for size in range(1, 20):
        pieces = (text[start : start + size] for start in range(0, len(text), size))
        assert list(read_json(pieces, "a", "utf-8")) == whole


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '[\n{"text": "a"},\n{"text": }]', "line 3: not valid JSON"),
        ("a.json", '[{"text": "a"}', "not valid JSON"),
        ("a.json", '[{"text": "a"}] x', "not valid JSON"),
        ("a.json", '[{"text": "a"}, [1]]', "item 2: neither an object nor a string"),
        ("a.json", '[{"text": "%s"}]' % ("a" * 5_000_001), "more than 5,000,000 characters"),
        ("a.json", '{"data": [{"text": "a"}]}', "--text-column"),
        ("a.jsonl", '[{"text": "a"}]', "--input-format json"),
        ("a.jsonl", '{"text": "a", "text": "b"}', "two fields named 'text'"),
        ("a.jsonl", '{"text": "a", "b": %s}' % ("[" * 101 + "]" * 101), "nested more than 100"),
    ],
    ids=range(9),
)
def test_bad_json_names_the_cause(kuz, name, content, message):
    Path(name).write_text(content)
    assert message in kuz("predict", name, status=1).err


def test_json_passes_through_with_every_digit_and_character(kuz, predict):
    values = '"big":123456789012345678901234567890,"long":0.12345678901234567890123,"huge":1e999'
    odd = "\ud800 \x9b \u2028 \U0001f600"
    Path("a.jsonl").write_text(f'{{{values},"text":"a","nan":NaN,"odd":{json.dumps([odd])}}}')
    assert values in kuz("predict", "a.jsonl", "--format", "jsonl").out
    assert "0.12345678901234567890123" in kuz("predict", "a.jsonl", "--format", "csv").out
    [row] = predict("a.jsonl")
    assert (row["nan"], row["odd"]) == (None, [odd])
    write_lines("b.jsonl", {"text": "a", "id": 2**64 + 1})
    assert predict("b.jsonl")[0]["id"] == 2**64 + 1


def test_json_that_parquet_has_no_type_for_becomes_json_text(kuz):
    first = {"text": "\ud800", "meta": {}, "mixed": 1.5, "big": 2**70, "list": [{}], "n": 1}
    write_lines("a.jsonl", first, {"text": PLAIN, "meta": {}, "mixed": True, "n": 0.5})
    kuz("predict", "a.jsonl", "--out", "b.parquet")
    assert parquet.read_table("b.parquet", columns=list(first)).to_pydict() == {
        "text": ["\ufffd", PLAIN],
        "meta": ["{}", "{}"],
        "mixed": ["1.5", "true"],
        "big": [str(2**70), None],
        "list": ["[{}]", None],
        "n": [1, 0.5],
    }


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_a_null_text_is_an_empty_cell(predict, name):
    rows = [{"text": None, "label": 0}, {"text": HEDGED, "label": 1}]
    write_lines("a.jsonl", *rows)
    parquet.write_table(arrow.Table.from_pylist(rows), "a.parquet")
    assert [row["text"] for row in predict(name)] == ["", HEDGED]
    assert [example.text for example in load_corpus(name).examples] == ["", HEDGED]


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_a_nested_field_can_be_named(kuz, predict, name):
    rows = [{"Chat": [{"Body": HEDGED}], "y": {"z": 1}}, {"Chat": None, "y": {"z": 0}}]
    write_lines("a.jsonl", *rows)
    parquet.write_table(arrow.Table.from_pylist(rows), "a.parquet")
    found = predict(name, "--text-column", "chat.0.body")
    assert [(r["Chat"], r["text"]) for r in found] == [(rows[0]["Chat"], HEDGED), (None, "")]
    assert list(found[0])[:3] == ["Chat", "y", "text"]
    assert HEDGED[:2] in kuz("predict", name, "--text-column", "chat.0.body").out
    assert "'chat.1'" in kuz("predict", name, "--text-column", "chat.1", status=1).err
    options = ReadOptions(text_column="chat.0.body", label_column="y.z")
    examples = load_corpus(name, options=options).examples
    assert [(e.text, e.label) for e in examples] == [(HEDGED, 1), ("", 0)]


def test_a_name_with_a_dot_comes_before_a_nested_field(predict):
    write_lines("a.jsonl", {"a.b": HEDGED, "a": {"b": PLAIN}})
    assert predict("a.jsonl", "--text-column", "a.b")[0]["text"] == HEDGED


@pytest.fixture
def unusual(kuz):
    """A Parquet file whose values do not all have a Python or a JSON equivalent."""
    moment = 1_700_000_000_123_456_789
    columns = {
        "when": arrow.array([moment, None], arrow.timestamp("ns")),
        "far": arrow.array([3_000_000, 0], arrow.date32()),
        "clock": arrow.array([1, 2], arrow.time64("ns")),
        "nested": arrow.array(
            [{"at": [moment]}, None], arrow.struct({"at": arrow.list_(arrow.timestamp("ns"))})
        ),
        "pairs": arrow.array([[("k", 1)], []], arrow.map_(arrow.string(), arrow.duration("ns"))),
        "nan": [float("nan"), 1.5],
        "raw": [b"\xff\x00", b""],
        "broken": arrow.array([b"\xff", b"a"]).view(arrow.string()),
        "price": [decimal.Decimal("1.10"), None],
        "kind": arrow.array(["a", "b"]).dictionary_encode(),
        "nothing": arrow.nulls(2),
        "x": [1, 2],
        "x_13": ["same", "name"],
        "text": [f"{HEDGED} {HEDGED}", PLAIN],
    }
    table = arrow.table(columns)
    repeated = [name.removesuffix("_13") for name in columns]
    parquet.write_table(table.rename_columns(repeated), "a.parquet")
    return parquet.ParquetFile("a.parquet").read().rename_columns(list(columns))


@pytest.mark.parametrize(
    ("flags", "rows"), [((), [0, 1]), (("--split",), [0, 0, 1]), (("--only", "certain"), [1])]
)
def test_parquet_columns_reach_parquet_unchanged(kuz, unusual, flags, rows):
    kuz("predict", "a.parquet", "--out", "b.parquet", *flags)
    found, expected = parquet.read_table("b.parquet"), unusual.take(rows)
    for name in set(unusual.column_names) - {"text", "nan"}:
        assert found[name] == expected[name], name
    assert str(found["nan"].to_pylist()) == str(expected["nan"].to_pylist())


@pytest.mark.usefixtures("unusual")
def test_parquet_columns_reach_json_and_csv_without_loss(kuz, predict):
    expected = {
        "when": "2023-11-14 22:13:20.123456789",
        "far": "10183-09-21",
        "clock": "00:00:00.000000001",
        "nested": {"at": ["2023-11-14 22:13:20.123456789"]},
        "pairs": [["k", "1 ns"]],
        "nan": None,
        "raw": "/wA=",
        "broken": "/w==",
        "price": "1.10",
        "kind": "a",
        "nothing": None,
        "x": 1,
        "x_13": "same",
    }
    assert expected.items() <= predict("a.parquet")[0].items()
    out = kuz("predict", "a.parquet", "--format", "csv").out
    assert '"2023-11-14 22:13:20.123456789","10183-09-21"' in out


def test_parquet_without_rows_keeps_its_columns(kuz):
    schema = arrow.schema({"id": arrow.int8(), "text": arrow.string()})
    parquet.write_table(schema.empty_table(), "a.parquet")
    kuz("predict", "a.parquet", "--out", "b.parquet")
    assert parquet.read_table("b.parquet").select([0, 1]) == schema.empty_table()


def test_parquet_text_may_be_bytes(kuz, predict):
    parquet.write_table(arrow.table({"text": [HEDGED.encode(), b"\xff"]}), "a.parquet")
    assert [row["text"] for row in predict("a.parquet", "--skip-bad")] == [HEDGED]
    assert "row 2: the text is not UTF-8" in kuz("predict", "a.parquet", status=1).err


def test_random_parquet_comes_back_in_order_over_many_batches(kuz):
    rng = random.Random(0)
    cells = ["".join(rng.choices('a,"\n\0é ', k=rng.randrange(5))) for _ in range(3000)]
    table = arrow.table({"cell": cells, "text": cells[::-1], "n": range(3000)})
    parquet.write_table(table, "a.parquet", row_group_size=700)
    kuz("predict", "a.parquet", "--model", "fast", "--out", "b.parquet")
    assert parquet.read_table("b.parquet").select([0, 1, 2]) == table


def test_a_workbook_is_read_as_people_keep_it(kuz, predict):
    day = datetime.date(2020, 1, 2)
    rows = [
        [None, "Survey"],
        [],
        [None, "ID", "Text", "Label", "day", "size", "mixed"],
        [None, 1, HEDGED, 1, day, 1.5, 7],
        [],
        [None, 2, 1932, 0, None, 2, "n/a"],
    ]
    write_workbook("a.xlsx", Claims=rows)
    names = ("ID", "text", "day", "size", "mixed", "line", "section")
    assert [[row[name] for name in names] for row in predict("a.xlsx")] == [
        [1, HEDGED, "2020-01-02", 1.5, "7", 4, "Claims"],
        [2, "1932", None, 2.0, "n/a", 6, "Claims"],
    ]
    assert [example.label for example in load_corpus("a.xlsx").examples] == [1, 0]
    kuz("predict", "a.xlsx", "--out", "b.parquet")
    assert parquet.read_table("b.parquet")["day"].to_pylist() == [day, None]


def test_each_sheet_is_read_or_named(kuz, predict):
    write_workbook(
        "a.xlsx",
        hidden=["Old"],
        Notes=[["Read me"]],
        May=[["text"]] + [["It is."]] * 2100,
        June=[["id", "text"], [1, PLAIN]],
        Old=[["text"], [HEDGED]],
        Empty=[],
    )
    out, err = kuz("predict", "a.xlsx", "--model", "fast", "--format", "csv")
    assert (len(out.splitlines()), PLAIN in out) == (2102, True)
    assert err.count("read 'May', 'June'; left out 'Notes', 'Old' (") == 1
    assert [row["text"] for row in predict("a.xlsx", "--sheet", "old")] == [HEDGED]
    assert "Unknown sheet" in kuz("predict", "a.xlsx", "--sheet", "July", status=1).err
    error = kuz("predict", "a.xlsx", "--sheet", "Notes", status=1).err
    assert "sheet 'Notes' has no column named 'text'" in error


def test_a_workbook_past_a_limit_is_refused_before_it_is_loaded(kuz, monkeypatch):
    workbook = pytest.importorskip("openpyxl").Workbook()
    workbook.active["A1"], workbook.active["XFD1048576"] = "text", "stray"
    workbook.save("far.xlsx")
    with zipfile.ZipFile("large.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", " " * 2_000_000)
    Path("locked.xlsx").write_bytes(b"\xd0\xcf\x11\xe0" + bytes(100))
    monkeypatch.setattr(workbooks, "MAX_WORKBOOK", 1_000_000)
    for name, message in (("far", "10,000,000 cells"), ("large", "1 MB"), ("locked", "password")):
        with pytest.raises(KuzError, match=message):
            load_corpus(f"{name}.xlsx")


def test_a_name_with_a_lone_surrogate_reaches_parquet(kuz):
    write_lines("a.jsonl", {"text": PLAIN, "\ud800n": 1})
    kuz("predict", "a.jsonl", "--out", "b.parquet")
    assert parquet.read_table("b.parquet")["\ufffdn"].to_pylist() == [1]


def test_sparks_old_times_keep_their_years_and_their_nanoseconds(predict):
    far = arrow.array([[datetime.datetime(9999, 12, 31)]], arrow.list_(arrow.timestamp("us")))
    fine = arrow.array([[1]], arrow.list_(arrow.timestamp("ns")))
    for times, shown in ((far, "9999-12-31 00:00:00"), (fine, "1970-01-01 00:00:00.000000001")):
        table = arrow.table({"text": [PLAIN], "at": times})
        parquet.write_table(table, "a.parquet", use_deprecated_int96_timestamps=True)
        assert predict("a.parquet")[0]["at"] == [shown]


def test_rarer_arrow_types_survive_splitting_and_a_file_that_lacks_them(kuz, predict):
    columns = {
        "uuid": arrow.array([b"0123456789abcdef"], arrow.uuid()),
        "view": arrow.array(["a"], arrow.string_view()),
        "pair": arrow.array([[1.5, 2]], arrow.list_(arrow.float32(), 2)),
        "half": arrow.array([1.5], arrow.float32()).cast(arrow.float16()),
        "zone": arrow.array([0], arrow.timestamp("ms", "Europe/Paris")),
        "kind": arrow.array(["a"]).dictionary_encode(),
    }
    table = arrow.table(columns | {"text": [f"{HEDGED} {PLAIN}"]})
    parquet.write_table(table, "a.parquet")
    kuz("predict", "a.parquet", "--text", PLAIN, "--split", "--out", "b.parquet")
    found, expected = parquet.read_table("b.parquet"), parquet.read_table("a.parquet")
    for name in columns:
        assert found[name].type == expected[name].type
        assert found[name].to_pylist() == [None, *expected[name].to_pylist() * 2]
    assert predict("a.parquet")[0]["pair"] == [1.5, 2]
