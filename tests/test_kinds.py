"""Kinds and scopes, from training through every format."""

import json
from itertools import cycle
from pathlib import Path

import numpy as np
import pytest

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.data import Corpus, Example
from keras_uncertainty.evaluation import evaluate
from keras_uncertainty.text import Tokenizer
from keras_uncertainty.zoo import fine_tune, train
from keras_uncertainty.zoo.training.distillation import distil
from keras_uncertainty.zoo.training.job import Job
from keras_uncertainty.zoo.training.opinions import Teacher
from keras_uncertainty.zoo.training.targets import ModelKinds, targets_of
from tests.conftest import marked
from tests.export.models import OVERLONG

TEXTS = [
    "The old town may be new, but it is not closed.",
    "",
    "If Ana is very old, but it is closed.",
    "A cafe\u0301 isn’t ne\u00adw.",
    "It May be new.",
    "Ana thinks it is new…",
]
QUICK = {"epochs": 6, "batch_size": 16, "learning_rate": 0.02, "word_dropout": 0.0, "refit": False}


def in_full(detector, texts):
    """Return all of each sentence's cues, in order, with what a `Cue`'s equality leaves out."""
    return [
        [
            (c.text, c.start, c.kind, c in p.cues, c.scope and (c.scope.text, c.scope.start))
            for c in sorted((*p.cues, *p.other_cues), key=lambda cue: cue.start)
        ]
        for p in detector.predict(texts)
    ]


def test_cues_have_kinds_and_scopes_and_only_doubts_count(kinds_tagger):
    detector = Detector.load(kinds_tagger)
    assert detector.kinds == ("possibility", "belief")
    assert [prediction.label for prediction in detector.predict(TEXTS)] == [1, 0, 0, 0, 0, 1]
    hedged, empty, premise, denied, month, _ = in_full(detector, TEXTS)
    assert hedged == [
        ("may", 13, "possibility", True, ("may be new", 13)),
        ("not", 35, "negation", False, ("not closed", 35)),
    ]
    assert premise == [("If", 0, "condition", False, ("If Ana is very old", 0))]
    assert denied == [("isn’t", 8, "negation", False, ("isn’t ne\u00adw", 8))]
    assert empty == month == []


def test_the_user_chooses_the_kinds(kinds_tagger):
    detector = Detector.load(kinds_tagger, kinds="Negation, condition")
    found = detector.predict(TEXTS)
    assert [prediction.label for prediction in found] == [1, 0, 1, 1, 0, 0]
    assert [cue.text for cue in (*found[0].cues, *found[0].other_cues)] == ["not", "may"]
    own = detector.keras_model.predict_on_batch(detector.vocabulary.encode(TEXTS))
    np.testing.assert_allclose(own[:, 0], detector.predict_proba(TEXTS), atol=1e-5)
    with pytest.raises(KuzError, match="Did you mean negation"):
        detector.kinds = ["negaton"]
    with pytest.raises(KuzError, match="knows no kinds"):
        Detector.load(Path(__file__).parent / "stored/1/export_numpy", kinds=["negation"])


def test_every_format_gives_the_same(exports, kinds_tagger, tagger_tflite, tmp_path):
    detector, texts = Detector.load(kinds_tagger), [*TEXTS, OVERLONG]
    folders = [
        export(detector, tmp_path / export.__name__).path
        for export in (exports.export_savedmodel, exports.export_numpy)
    ]
    for kinds in (None, ["negation"]):
        detector = Detector.load(kinds_tagger, kinds=kinds)
        for folder in (*folders, tagger_tflite):
            exported = Detector.load(folder, kinds=kinds)
            assert in_full(exported, texts) == in_full(detector, texts)
            assert exported.predict_proba(texts) == pytest.approx(
                detector.predict_proba(texts), abs=1e-4
            )


def test_a_savedmodel_gives_cues_from_raw_text(exports, kinds_tagger, tmp_path):
    import tensorflow as tf

    detector = Detector.load(kinds_tagger, kinds=["negation", "belief"])
    run = tf.saved_model.load(str(exports.export_savedmodel(detector, tmp_path).path))
    outputs = {k: v.numpy() for k, v in run.signatures["cues"](text=tf.constant(TEXTS)).items()}
    names = ("cue_text", "cue_start", "cue_kind", "cue_is_counted", "scope_text", "scope_start")
    for row, expected in enumerate(in_full(detector, TEXTS)):
        columns = [outputs[name][row, : outputs["cue_count"][row]].tolist() for name in names]
        assert expected == [
            (text.decode(), start, kind.decode(), counts, (scope.decode(), scope_start))
            for text, start, kind, counts, scope, scope_start in zip(*columns, strict=True)
        ]
    assert outputs["label"].tolist() == [1, 0, 0, 1, 0, 1]
    for texts in ([], [""], [b"\xff It isn't new \xe2\x82"]):
        odd = run.signatures["cues"](text=tf.constant(texts, tf.string))
        assert {len(output) for output in odd.values()} == {len(texts)}


def test_evaluation_scores_each_kind_and_the_scopes(kinds_tagger, kuz, tmp_path):
    lines = [
        "It [{p may} be new].",
        "[It {p may} be new], but it is [{n not} closed].",
        "It [{p thinks} it is new].",
        "It is new.",
    ]
    result = evaluate(Detector.load(kinds_tagger), list(map(marked, lines)))
    assert (result.scores.f1, result.cue_scores.f1, result.average_precision) == (1, 1, 1)
    assert (result.scope_scores.f1, result.exact_scopes) == pytest.approx((2 / 3, 2 / 3))
    possibility = result.kinds["possibility"]
    assert (possibility.sentences.recall, possibility.scopes.recall) == pytest.approx(
        (2 / 3, 1 / 3)
    )
    assert result.kinds["negation"].scopes.f1 == 1

    (tmp_path / "in.txt").write_text("\n".join(filter(None, TEXTS)), "utf-8")
    kuz("predict", "--model", kinds_tagger, "--lines", "in.txt", "--out", "own.jsonl")
    report = json.loads(
        kuz("evaluate", "--model", kinds_tagger, "--data", "own.jsonl", "--json").out
    )
    assert (report["f1"], report["scope_f1"], report["kinds"]["condition"]["f1"]) == (1, 1, 1)
    assert "negation: cues" in kuz("evaluate", "--model", kinds_tagger, "--data", "own.jsonl").out
    explained = kuz("explain", "--model", kinds_tagger, "in.txt", "--kinds", "negation").out
    assert "not: negation" in explained
    assert "[not closed]" in explained


def test_each_corpus_teaches_only_its_own_layers(kinds_corpus, toy_vectors, tmp_path):
    def only(layer, examples):
        return Corpus([type(e).annotated(e.text, e.layers[layer], doc=e.doc) for e in examples])

    examples = kinds_corpus.examples
    data = [only(0, examples[::2]), only(1, examples[1::2])]
    job = Job.plan("cue_tagger", data, {})
    assert all(example.layers[0].kinds[0] == "possibility" for example in job.dev)
    small = {"units": 16, "scopes": False, "skip_words": True, "vectors": toy_vectors}
    detector = Detector.load(train("cue_tagger", data, out=tmp_path, **small | QUICK))
    [[may, denial]] = in_full(detector, TEXTS[:1])
    assert (may[2:], denial[2:]) == (("possibility", True, None), ("negation", False, None))
    assert detector.explain(TEXTS[:1])[0].cue_probability[2] == 0, "a town is never a cue"


def test_a_student_gets_its_teachers_kinds_and_scopes(
    kinds_tagger, kinds_corpus, toy_corpus, toy_vectors, tmp_path
):
    texts = [example.text for example in kinds_corpus.examples]
    sizes = {"units": 16, "scope_units": 16, "scope_members": 1, "scope_dilations": (1, 2)}
    labelled = Corpus([e for e in toy_corpus.examples if "may" in e.text or "really" in e.text])
    arguments = {"teachers": [kinds_tagger], "unlabelled": texts, "vectors": toy_vectors}
    student = Detector.load(
        train("cue_tagger", labelled, out=tmp_path, **arguments | sizes | QUICK)
    )
    assert in_full(student, TEXTS[:3]) == in_full(Detector.load(kinds_tagger), TEXTS[:3])


def test_labels_meet_the_teacher_halfway_and_its_opinions_are_kept(kinds_tagger, tmp_path):
    detector, tokenizer = Detector.load(kinds_tagger), Tokenizer()
    kinds = ModelKinds(("possibility", "negation"), ("possibility",))
    example = marked("It isn't new, but it may be new.", ("possibility",))

    def taught():
        teacher = Teacher("t", detector, cache=tmp_path)
        [targets] = distil([targets_of(example, tokenizer, kinds)], [], [teacher], tokenizer, kinds)
        return targets

    first = taught()
    detector.runner = None
    for targets in (first, taught()):
        assert targets.label == pytest.approx(0.5, abs=0.1)
        assert targets.by_kind.inside[8, 0] == pytest.approx(0.5, abs=0.1)
        assert np.flatnonzero(targets.by_kind.inside[:, 1] > 0.7).tolist() == [1, 2, 3]


def test_fine_tuning_keeps_the_kinds_that_the_data_lacks(kinds_tagger, toy_corpus, tmp_path):
    endings = cycle([".", ", but it is not closed."])
    labels_alone = Corpus(
        [Example(e.text[:-1] + next(endings), e.label, doc=e.doc) for e in toy_corpus.examples]
    )
    tuned = Detector.load(fine_tune(kinds_tagger, labels_alone, out=tmp_path / "m", **QUICK))
    [[might, denial]] = in_full(tuned, ["It might be new, but it is not closed."])
    assert (might[0], might[3], denial[2:]) == (
        "might",
        True,
        ("negation", False, ("not closed", 27)),
    )

    lines = (f"It {verb} {n}." for n in range(9) for verb in ("is", "[{w is}]", "[{p may}]"))
    more_kinds = Corpus([marked(line, ("possibility", "weasel")) for line in lines])
    with pytest.raises(KuzError, match="'weasel', which fine-tuning cannot add"):
        fine_tune(kinds_tagger, more_kinds, out=tmp_path / "n")
