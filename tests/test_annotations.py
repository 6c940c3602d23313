"""Reading kinds and scopes, and joining corpora that have different layers."""

import json
from dataclasses import replace

import pytest

from keras_uncertainty import KuzError
from keras_uncertainty.data import Corpus, Example, corpora, load_corpus, split_dev
from tests.conftest import marked


def cues_of(example):
    cues = (cue for layer in example.layers for cue in layer.cues or ())
    return [(cue.text, cue.kind, cue.scope and cue.scope.text) for cue in cues]


def from_records(tmp_path, *records):
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    return load_corpus(tmp_path / "a.jsonl")


def test_xml_keeps_negation_and_nested_scopes(tmp_path):
    (tmp_path / "a.xml").write_text(
        '<A><Document><DocID>one</DocID><sentence>It <xcope id="1"><cue type="speculation" ref="1">'
        'may</cue> <xcope id="2"><cue type="negation" ref="2">not</cue> leak</xcope> now</xcope>.'
        '</sentence><sentence><cue type="negation">No</cue> leak.</sentence></Document></A>'
    )
    hedged, denied = load_corpus(tmp_path / "a.xml").examples
    assert (hedged.label, hedged.cues, hedged.doc) == (1, ((3, 6),), "one")
    assert cues_of(hedged) == [
        ("may", "hedge", "may not leak now"),
        ("not", "negation", "not leak"),
    ]
    assert (denied.label, denied.cues, denied.label_for(["negation"])) == (0, (), 1)


def test_the_szeged_types_become_kinds(tmp_path):
    types = ("modal_probable_", "hypo_doxastic _", "hypo_investigation _", "hypo_condition _")
    cues = " ".join(f'<ccue type="speculation_{name}">x</ccue>' for name in types)
    (tmp_path / "a.xml").write_text(f"<A><Sentence>{cues}</Sentence></A>")
    kinds = load_corpus(tmp_path / "a.xml").counted_kinds
    assert kinds == ("possibility", "belief", "investigation", "condition")


def test_json_cues_may_be_objects_and_a_missing_list_is_unknown(tmp_path):
    may = {"start": 3, "end": 6, "kind": "Possibility", "scope": {"start": 3, "end": 11}}
    corpus = from_records(
        tmp_path,
        {"text": "It may leak.", "cues": [may]},
        {"text": "No leak.", "label": 0, "cues": [{"start": 0, "end": 2, "kind": "negation"}]},
        {"text": "It leaks.", "label": 0},
        {"text": "Who knows.", "label": 1, "cues": None},
    )
    assert (corpus.kinds, corpus.counted_kinds) == (("possibility", "negation"), ("possibility",))
    assert cues_of(corpus.examples[0]) == [("may", "possibility", "may leak")]
    assert [example.label for example in corpus.examples] == [1, 0, 0, 1]
    assert [example.label_for(["negation"]) for example in corpus.examples] == [0, 1, None, None]


@pytest.mark.parametrize(
    ("cues", "message"),
    [
        ([{"start": 3, "end": 6, "scope": [7, 11]}], "line 1: cues must be"),
        ([{"start": 0, "end": 3, "text": "may"}], "line 1: cues must be"),
        ([{"start": 3, "end": 6, "kind": "belief"}, [7, 11]], "some cues a kind"),
    ],
)
def test_cues_that_do_not_fit_are_refused(tmp_path, cues, message):
    with pytest.raises(KuzError, match=message):
        from_records(tmp_path, {"text": "It may leak.", "label": 1, "cues": cues})


def test_a_sentence_in_two_corpora_is_one_example_with_both_layers():
    kinds = marked("It [{p may}] not leak.", ("possibility",), doc="a")
    [cue] = kinds.layers[0].cues
    kinds = replace(
        kinds, annotations=(replace(kinds.layers[0], cues=(replace(cue, scope=None),)),)
    )
    scopes = [
        marked(line, ("weasel",), ("negation",), doc="another name")
        for line in (" It  [{w may} [{n not} leak]] .", "It leaks.", "It is dry.")
    ]
    first = Corpus([kinds, marked("It leaks.", ("possibility",), doc="a")])
    both, _, extra = load_corpus([first, Corpus(scopes)]).examples
    assert (both.text, extra.doc) == ("It may not leak.", "a")
    assert cues_of(both) == [
        ("may", "possibility", "may not leak"),
        ("may", "weasel", "may not leak"),
        ("not", "negation", "not leak"),
    ]


def test_one_corpus_test_text_is_not_anothers_training_text(monkeypatch):
    splits = {"train": [Example("It is dry.", 0)], "test": [Example("It may leak.", 1)]}
    monkeypatch.setitem(corpora.CORPORA, "toy", lambda split: Corpus(splits[split]))
    mine = Corpus([Example("it may leak", 1), Example("It may rust.", 1)])
    assert [e.text for e in load_corpus([mine, "toy"]).examples] == ["It may rust.", "It is dry."]


def test_added_documents_move_nothing_between_dev_and_core():
    examples = [Example(f"Sentence {n}", n % 3 == 0, doc=f"d{n // 2}") for n in range(900)]
    _, before = split_dev(Corpus(examples[:600]))
    _, after = split_dev(Corpus(examples))
    assert after[: len(before)] == before
    assert 80 < len(before) < 160


def test_dev_has_only_what_people_labelled(toy_corpus):
    _, dev = split_dev(load_corpus([toy_corpus, "starter"]))
    assert {example.text for example in dev} < {example.text for example in toy_corpus.examples}
