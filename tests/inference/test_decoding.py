"""From tags to cues, a user's rules, and what the cues say about a span."""

from pathlib import Path

import keras
import numpy as np
import pytest

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.inference.rules import Rules
from tests.export.models import tiny_model
from tests.inference.scripted import scripted

DOUBT, DENIAL = {"possibility": 0.9}, {"negation": 0.9}
TAGS = {
    **dict.fromkeys(["may", "suggest", "doubt", "in", "theory"], DOUBT),
    **dict.fromkeys(["no", "not", "cannot", "rule", "out", "absent", "never"], DENIAL),
    "if": {"condition": 0.9},
}


@pytest.fixture
def detector():
    return scripted(TAGS, continuing=("out", "theory"))


def cues(detector, text):
    [found] = detector.predict([text])
    return [[(cue.text, cue.kind) for cue in part] for part in (found.cues, found.other_cues)]


def test_neighbours_are_one_cue_unless_the_second_starts_its_own(detector):
    counted, _ = cues(detector, "In theory it may suggest so")
    assert [text for text, _ in counted] == ["In theory", "may", "suggest"]
    assert [p.cues[0].text for p in detector.predict(["It is in", "theory"])] == ["in", "theory"]


def test_a_flagged_sentence_has_a_cue_and_another_has_only_other_cues():
    tags = {"a": {"possibility": 0.2}, "b": {"possibility": 0.05}, "no": DENIAL}
    assert cues(scripted(tags, threshold=0.1), "a b")[0] == [("a", "possibility")]
    assert cues(scripted(tags), "a b no") == [[], [("no", "negation")]]


def test_a_word_has_one_kind_in_each_layer_and_a_hidden_layer_only_on_request():
    detector = scripted({"could": {"possibility": 0.6, "condition": 0.7, "weasel": 1, "hedge": 1}})
    assert cues(detector, "could") == [[("could", "possibility")], [("could", "weasel")]]
    detector.kinds = ["hedge"]
    assert cues(detector, "could") == [
        [("could", "hedge")],
        [("could", "condition"), ("could", "weasel")],
    ]


def with_rules(detector, rules):
    detector.rules = Rules(rules, detector.manifest, detector.vocabulary.tokenizer)
    return detector


def test_rules_add_and_suppress_whole_tokens_and_always_win(detector):
    rules = {
        "up for": "ignore",
        "Up for debate": "possibility",
        "theory": "ignore",
        "sans": "negation",
    }
    texts = ["It is UP for debate, yes.", "In theory.", "Setup for debates.", "Sans it may go."]
    added, suppressed, untouched, both = with_rules(detector, rules).predict(texts)
    [cue] = added.cues
    assert (added.probability, cue.text, cue.scope.text) == (1, "UP for debate", "UP for debate")
    assert (suppressed.label, suppressed.cues, untouched.label) == (0, (), 0)
    assert [cue.text for cue in (*both.cues, *both.other_cues)] == ["may", "Sans"]
    assert detector.predict_proba(texts).round(2) == pytest.approx([1, 0, 0, 0.9])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("phrase,kind\nmay,posibility\n", "Did you mean possibility"),
        ("phrase,kind\nmay,ignore\nMAY,negation\n", "two kinds"),
        ("phrase,kind\nmay,\n", "line 2: no phrase or no kind"),
    ],
)
def test_a_mistake_in_the_rules_is_named(detector, tmp_path, table, message):
    (tmp_path / "rules.csv").write_text(table)
    with pytest.raises(KuzError, match=message):
        with_rules(detector, tmp_path / "rules.csv")


@pytest.mark.parametrize(
    ("kinds", "rule", "kind", "label"),
    [
        ("possibility", "hedge", "possibility", 1),
        ("hedge", "hedge", "hedge", 1),
        ("hedge", "belief", "hedge", 1),
        ("negation", "belief", "possibility", 0),
    ],
)
def test_a_rules_kind_follows_the_kinds_that_count(detector, kinds, rule, kind, label):
    with_rules(detector, {"moot": rule}).kinds = kinds
    [found] = detector.predict(["It is moot."])
    assert (found.label, [cue.kind for cue in (*found.cues, *found.other_cues)]) == (label, [kind])


def test_a_spreadsheets_rules_work_on_a_tagger_of_format_1(tmp_path):
    (tmp_path / "r.csv").write_text(
        "\ufeffKind;Phrase\r\n\r\nIgnore;may\r\nbelief;away\r\n", "utf-8"
    )
    stored = Path(__file__).parents[1] / "stored/1/export_numpy"
    found = Detector.load(stored, rules=tmp_path / "r.csv").predict(
        ["Ana may here.", "Ana is away."]
    )
    assert [[cue.text for cue in prediction.cues] for prediction in found] == [[], ["away"]]


@pytest.mark.parametrize(
    ("sentence", "flags", "words"),
    [
        ("It may be a leak.", "u", ["may"]),
        ("It may rust, and has a leak.", "", []),
        ("If there is no leak, go.", "nc", ["If", "no"]),
        ("It may not be a leak.", "un", ["may", "not"]),
        ("We cannot entirely rule out a leak.", "u", ["cannot entirely rule out"]),
        ("There is no real doubt about the leak.", "", []),
        ("It is not absent from the leak.", "", []),
        ("There was no rust and never a leak.", "n", ["no", "never"]),
    ],
)
def test_a_span_is_assessed_by_the_scopes_that_cover_it(detector, sentence, flags, words):
    text = f"It may rust. {sentence} No more."
    start = text.index("leak")
    [found] = detector.assess(text, [(start, start + 4)])
    assert (found.uncertain, found.negated, found.conditional) == tuple(f in flags for f in "unc")
    assert [text[cue.start : cue.end] for cue in found.cues] == words


@pytest.mark.parametrize("spans", [[(2, 2)], [(0, 99)], [(-1, 2)], (0, 2), [("a", "b")]])
def test_a_span_outside_the_text_is_refused(detector, spans):
    with pytest.raises(KuzError, match="no span of this text"):
        detector.assess("It may leak.", spans)


def test_a_data_frame_is_not_read_as_its_column_names(detector):
    frame = pytest.importorskip("pandas").DataFrame({"text": ["It may leak."]})
    with pytest.raises(KuzError, match="Pass one column"):
        detector.predict(frame)
    assert detector.predict(frame["text"])[0].label == 1


def test_a_file_gives_offsets_into_itself_and_sections(detector, tmp_path):
    source = "# Pumps\n\nIt **may** leak.\n\n```\nmay\n```\n"
    (tmp_path / "a.md").write_text(source)
    _, found = detector.predict_file(tmp_path / "a.md")
    [cue] = found.cues
    assert (found.text, found.section) == ("It may leak.", "Pumps")
    assert (source[cue.start : cue.end], source[cue.scope.start : cue.scope.end]) == (
        "may",
        "may** leak",
    )


def test_under_xla_few_shapes_are_compiled(toy_vocabulary, monkeypatch):
    model, shapes = tiny_model("cnn", toy_vocabulary), set()
    model.compile(jit_compile=True)

    def record(self, ids):
        assert self.jit_compile
        shapes.add(ids.shape)
        return {"probability": np.zeros(len(ids))}

    monkeypatch.setattr(keras.Model, "predict_on_batch", record)
    detector, random = Detector.from_model(model, toy_vocabulary), np.random.default_rng(0)
    for size in random.integers(1, 400, 30):
        detector.predict("is " * length for length in random.integers(1, 100, size))
    assert len(shapes) <= 12
