"""Kinds, scopes and other cues in each output format, from predictions that the tests construct."""

import csv
import io
import json
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from keras_uncertainty import Detector, Prediction
from keras_uncertainty.data.records import Block
from keras_uncertainty.spans import Cue, Span
from keras_uncertainty.streaming.rows import Row
from keras_uncertainty.streaming.terminal import Table

TEXT = "No fracture, but it may not heal if untreated."


def span(words, text=TEXT):
    return Span(words, text.index(words), text.index(words) + len(words))


def cue(words, kind, scope=None, text=TEXT):
    found = span(words, text)
    return Cue(words, found.start, found.end, kind, 0.75, scope and span(scope, text))


FOUND = Prediction(
    TEXT,
    0.875,
    1,
    False,
    cues=(cue("may", "possibility", "it may not heal"),),
    other_cues=(cue("No", "negation"), cue("not", "negation", "not heal if untreated")),
)


@pytest.fixture
def model(monkeypatch):
    """Stands for every model. It gives `FOUND` for any sentence."""
    detector = SimpleNamespace(
        labels=("certain", "uncertain"),
        manifest=SimpleNamespace(format="numpy", finds_cues=True, training={}),
        found=FOUND,
    )
    detector.predict = lambda texts: [detector.found] * len(texts)
    monkeypatch.setattr(Detector, "load", lambda *_, **__: detector)
    return detector


def read_output(kuz, form, *arguments):
    kuz("predict", *arguments, "--out", f"o.{form}")
    if form == "parquet":
        return pytest.importorskip("pyarrow.parquet").read_table("o.parquet").to_pylist()[0]
    content = Path(f"o.{form}").read_text()
    if form == "jsonl":
        return json.loads(content)
    row = next(csv.DictReader(io.StringIO(content)))
    return {name: json.loads(cell) if cell.startswith("[") else cell for name, cell in row.items()}


@pytest.mark.usefixtures("model")
@pytest.mark.parametrize("form", ["jsonl", "csv", "parquet"])
def test_every_format_has_the_same_cues(kuz, form):
    row = read_output(kuz, form, "--text", f"\n\n{TEXT}")
    names = "text probability label truncated cues other_cues source start end"
    assert list(row) == names.split()
    scope = {"text": "it may not heal", "start": 19, "end": 34}
    assert row["cues"] == [
        {"text": "may", "start": 22, "end": 25, "kind": "possibility", "probability": 0.75}
        | {"scope": scope}
    ]
    assert [(c["text"], c["kind"], c["scope"] is None) for c in row["other_cues"]] == [
        ("No", "negation", True),
        ("not", "negation", False),
    ]


@pytest.mark.usefixtures("model")
def test_a_scope_in_markdown_points_into_the_file(kuz):
    content = TEXT.replace("No", "**No**").replace("not", "*not*")
    Path("a.md").write_text(content)
    scope = read_output(kuz, "jsonl", "a.md")["cues"][0]["scope"]
    assert content[scope["start"] : scope["end"]] == "it may *not* heal"


@pytest.mark.parametrize("form", ["jsonl", "csv", "parquet"])
def test_a_model_without_cues_gives_neither_field(kuz, model, form):
    model.manifest.finds_cues, model.found = False, Prediction(TEXT, 0.875, 1, False)
    assert not {"cues", "other_cues"} & read_output(kuz, form, "--text", TEXT).keys()


@pytest.mark.parametrize("form", ["jsonl", "csv", "parquet"])
def test_more_than_two_classes_add_their_fields(kuz, model, form):
    model.labels, model.manifest.finds_cues = ("low", "middle", "High"), False
    classes = {"label": 2, "label_name": "High", "probabilities": (0.25, 0.25, 0.5)}
    model.found = SimpleNamespace(text=TEXT, probability=0.5, truncated=False, **classes)
    row = read_output(kuz, form, "--text", TEXT, "--only", "high")
    assert (row["label_name"], row["probabilities"]) == ("High", [0.25, 0.25, 0.5])
    assert "two classes" in kuz("predict", "--text", TEXT, "--format", "xml", status=1).err


@pytest.mark.usefixtures("model")
def test_xml_marks_the_cues_and_lists_their_scopes(kuz):
    out = kuz("predict", "--text", f" {TEXT}", "--format", "xml").out
    [sentence] = ElementTree.fromstring(out).iter("sentence")
    assert ("".join(sentence.itertext()), sentence.get("start")) == (TEXT, "1")
    assert [element.text for element in sentence.iter("ccue")] == ["may"]
    names = ("field", "kind", "start", "scope_start", "scope_end")
    assert [tuple(map(element.get, names)) for element in sentence.iter("span")] == [
        ("cues", "possibility", "21", "18", "33"),
        ("other_cues", "negation", "1", None, None),
        ("other_cues", "negation", "25", "25", "46"),
    ]


def line(found, colour=False):
    row = Row(Block("a", []), 1, {}, found.text)
    row.found = found
    return Table((), ("certain", "uncertain"), colour, places=False).render([row]).decode()


def test_the_table_numbers_scopes_that_cross():
    assert line(FOUND) == (
        "uncertain        0.875  may¹ (possibility); other: No (negation), not² (negation)  "
        "No fracture, but [¹it may [²not heal]¹ if untreated]².\n"
    )


@pytest.mark.parametrize(
    ("text", "scopes", "shown"),
    [
        ("It may not.", {"may": "It may not"}, "[It may not]."),
        ("It may not", {"may": "It may not", "not": "not"}, "[¹It may [²not]²]¹"),
        ("It may not.", {"may": "It may not", "not": "It may not"}, "[¹[²It may not]²]¹."),
        ("It may [3].", {"may": "It may"}, "[¹It may]¹ [3]."),
        ("It may\r\n\x1b.", {"may": None}, "It may \\x1b."),
    ],
)
def test_the_table_marks_scopes_without_colour(text, scopes, shown):
    cues = tuple(cue(words, "possibility", scope, text) for words, scope in scopes.items())
    assert line(Prediction(text, 0.875, 1, False, cues, ())).endswith(f"  {shown}\n")


def test_the_table_leaves_out_another_cue_on_the_words_of_one_that_counts():
    may, weasel = cue("may", "possibility", "it may not heal"), cue("it may", "weasel", "it may")
    assert line(Prediction(TEXT, 0.875, 1, False, (may,), (weasel,))) == line(
        Prediction(TEXT, 0.875, 1, False, (may,), ())
    )


def test_a_terminal_shows_other_cues_more_faintly():
    shown = line(FOUND, colour=True)
    assert "it \x1b[1;30;43mmay\x1b[0m \x1b[2m[²\x1b[0m\x1b[4mnot\x1b[0m heal]¹" in shown
    assert "\x1b[2m; other: No (negation)" in shown
