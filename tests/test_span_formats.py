"""Users' own span annotations: brat, CoNLL columns, tagged tokens, and cues as words."""

import json
import re

import pytest

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.data import ReadOptions, load_corpus
from keras_uncertainty.zoo import train
from tests.conftest import CUES

TEXT = "It may leak.\nThere is no rust.\nIt is new.\n"
ANNOTATIONS = """T1\tHedge 3 6\tmay
T2\tEvent 7 11\tleak
T3\tNeg 22 24\tno
R1\tScope Arg1:T1 Arg2:T2\t
A1\tSure T1
#1\tAnnotatorNotes T1\tWhy?
"""
COLUMNS = """It PRP O
may MD B-Hedge
well RB I-Hedge
suggest VB B-Hedge
it PRP O

It PRP O
did VBD O
n't RB B-Neg
"""
TAGGED = [
    ("It may well suggest it", 1, [("may well", "hedge", None), ("suggest", "hedge", None)]),
    ("It didn't", 0, []),
]


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode())
    return folder / name


def read(path, cue_types=None, split="train", **options):
    corpus = load_corpus(path, split, ReadOptions(cue_types=cue_types, **options))
    return [(example.text, example.label, cues_of(example)) for example in corpus.examples]


def cues_of(example):
    cues = [cue for layer in example.layers for cue in layer.cues or ()]
    for span in (*cues, *(cue.scope for cue in cues if cue.scope)):
        assert example.text[span.start : span.end] == span.text
    return [(cue.text, cue.kind, cue.scope and cue.scope.text) for cue in cues]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    ("text", "annotations"),
    [
        (TEXT, ANNOTATIONS),
        ("\ufeff" + TEXT.replace("\n", "\r\n"), "\ufeff" + ANNOTATIONS.replace("\n", "\r\n")),
        (TEXT.replace("\n", "\r\n"), ANNOTATIONS.replace("22 24", "23 25")),
        (TEXT, ANNOTATIONS.replace("22 24", "23 25")),
        (TEXT, ANNOTATIONS.replace("\t", "  ").replace("Arg1:T1 Arg2:T2", "Arg1:T2 Arg2:T1")),
        (TEXT, ANNOTATIONS.replace("R1\tScope Arg1:T1 Arg2:T2", "E1\tHedge:T1 Scope:T2")),
    ],
)
def test_brat_gives_kinds_and_scopes_however_it_was_saved(tmp_path, text, annotations):
    write(tmp_path, {"x/a.txt": text, "x/a.ann": annotations, "annotation.conf": "[entities]"})
    assert read(tmp_path, "hedge, Neg=negation") == [
        ("It may leak.", 1, [("may", "hedge", "may leak")]),
        ("There is no rust.", 0, [("no", "negation", None)]),
        ("It is new.", 0, []),
    ]


def test_the_chosen_types_decide_the_labels_and_the_kinds(tmp_path):
    path = write(tmp_path, {"a.txt": TEXT, "a.ann": ANNOTATIONS})
    assert [label for _, label, _ in read(path, ["Neg=negation"])] == [0, 1, 0]
    corpus = load_corpus(tmp_path, options=ReadOptions(cue_types="Neg,Hedge"))
    assert corpus.counted_kinds == ("neg", "hedge")
    assert [(e.label, e.doc) for e in corpus.examples] == [(1, "a"), (1, "a"), (0, "a")]


def test_brat_prose_is_split_but_never_within_a_scope(tmp_path):
    text = "It is old. Either rust or\nsalt did it. It may be St. Or not. It is new."
    annotations = (
        "T1\tHedge 11 17;23 25\tEither or\nT2\tHedge 42 45\tmay\n"
        "T3\tScope 42 59\tmay be St. Or not\nR1\tCovers Arg1:T2 Arg2:T3"
    )
    write(tmp_path, {"a.txt": text, "a.ann": annotations})
    assert read(tmp_path, "Hedge") == [
        ("It is old.", 0, []),
        ("Either rust or\nsalt did it.", 1, [("Either", "hedge", None), ("or", "hedge", None)]),
        ("It may be St. Or not.", 1, [("may", "hedge", "may be St. Or not")]),
        ("It is new.", 0, []),
    ]


def test_what_brat_leaves_out_is_noted(tmp_path, caplog):
    files = {"a.txt": TEXT, "a.ann": ANNOTATIONS.replace("Scope", "Modifies"), "b.txt": "Unseen."}
    write(tmp_path, files | {"c.txt": "Seen.", "c.ann": ""})
    assert [text for text, _, _ in read(tmp_path, "Hedge")] == [*TEXT.splitlines(), "Seen."]
    assert "such as b.txt" in caplog.text
    assert "unlike Modifies" in caplog.text


@pytest.mark.parametrize(
    ("annotations", "cue_types", "message"),
    [
        (ANNOTATIONS, None, r"types Hedge \(1\), Event \(1\), Neg \(1\)\. .* --cue-types"),
        (ANNOTATIONS, "Hedge,Hegde", r"type 'hegde'\. Choose --cue-types from: Hedge"),
        (ANNOTATIONS, "Hedge=", "TYPE=KIND"),
        ("", "Hedge", "no annotations with a type"),
        ("T1\tHedge 7 10\tmay", "Hedge", "line 1: a.txt has 'lea' at these offsets, not 'may'"),
        ("T1\tHedge 300 303\tmay", "Hedge", "line 1: a.txt has ''"),
        ("\nT1\tHedge may", "Hedge", "line 2: not a brat annotation"),
        (ANNOTATIONS + "T1\tHedge 0 2\tIt", "Hedge", "line 7: a second T1"),
        (ANNOTATIONS.replace("Arg2:T2", "Arg2:T9"), "Hedge", "line 4: no span has the id T9"),
    ],
)
def test_faults_in_brat_are_named(tmp_path, annotations, cue_types, message):
    write(tmp_path, {"a.txt": TEXT, "a.ann": annotations})
    with pytest.raises(KuzError, match=message):
        read(tmp_path, cue_types)


def test_a_type_may_be_absent_from_a_test_set_or_from_one_of_several_files(tmp_path, caplog):
    brat = write(tmp_path, {"a.txt": TEXT, "a.ann": ANNOTATIONS})
    assert len(read(brat, "Hedge,Rare", "test")) == 3
    assert "no annotation of the type 'rare'" in caplog.text
    columns = write(tmp_path, {"b.conll": "Hm B-Rare\n"})
    assert read([brat, columns], "Hedge,Rare")[-1] == ("Hm", 1, [("Hm", "rare", None)])


def numbered(columns):
    sentences = (enumerate(part.splitlines(), 1) for part in columns.split("\n\n"))
    return "\n".join("# text = O\n" + "".join(f"{n} {row}\n" for n, row in s) for s in sentences)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.conll", COLUMNS),
        ("train.txt", "-DOCSTART- -X- O\n\n" + COLUMNS),
        ("a.tsv", "\ufeffToken POS Tag\n" + COLUMNS.replace("\n", "\r\n")),
        ("a.bio", COLUMNS.replace(" ", "\t").replace("\n\n", "\n\t\t\n\n")),
        ("a.csv", COLUMNS.replace(" ", ",").replace("\n\n", "\n,,\n")),
        ("a.tsv", re.sub(r"\S+", r'"\g<0>"', COLUMNS).replace(" ", "\t")),
        ("a.conllu", numbered(COLUMNS)),
        ("a.iob", COLUMNS.replace("I-", "E-").replace("VB B-", "VB S-")),
        ("a.conll", COLUMNS.replace("MD B-", "MD I-")),
        ("a.conll", "".join(f"{row} B-NP\n" if row else "\n" for row in COLUMNS.split("\n"))),
    ],
)
def test_conll_columns(tmp_path, name, content):
    assert read(write(tmp_path, {name: content}), "Hedge") == TAGGED


def test_conll_in_a_folder_with_documents_and_chosen_columns(tmp_path):
    write(tmp_path, {"a.conll": "-DOCSTART-\n1 # x\n\n0 # y\n-DOCSTART-\n0 z O\n"})
    corpus = load_corpus(tmp_path, options=ReadOptions(text_column="3", label_column="1"))
    assert [(e.text, e.cues, e.doc) for e in corpus.examples] == [
        ("x", ((0, 1),), "a.conll:1"),
        ("y", (), "a.conll:1"),
        ("O", (), "a.conll:5"),
    ]


@pytest.mark.parametrize(
    "fields",
    [
        {"tokens": ["It", "may", "well", "."], "tags": ["O", "B-Hedge", "I-Hedge", "O"]},
        {"tokens": ["It", "may", "well", "."], "ner_tags": ["O", "Hedge", "Hedge", "O"]},
        {
            "text": "It  may well.",
            "words": ["It", "may well", "."],
            "labels": ["O", "U-Hedge", "O"],
        },
        {"text": "It may well.", "cues": [{"text": "may well", "kind": "Hedge"}], "label": 0},
    ],
)
def test_json_lines_with_types(tmp_path, fields):
    [(_, label, cues)] = read(write(tmp_path, {"a.jsonl": lines(fields)}), "Hedge")
    assert (label, cues) == (1, [("may well", "hedge", None)])


def test_a_record_with_a_text_and_a_label_keeps_its_other_tags_to_itself(tmp_path):
    record = {"body": "[1]", "label": 1, "tokens": ["[1]"], "tags": ["B-Citation"]}
    assert read(write(tmp_path, {"a.jsonl": lines(record)}), text_column="body") == [("[1]", 1, [])]


def test_tags_without_types_need_no_choice(tmp_path):
    path = write(tmp_path, {"a.jsonl": lines({"tokens": ["It", "may"], "mine": ["O", "B"]})})
    assert read(path, label_column="mine") == [("It may", 1, [("may", None, None)])]


@pytest.mark.parametrize(
    "cell",
    ["may; could be", "COULD  BE|may", '"[""may"", ""could be""]"', "\"['may', 'could be']\""],
)
def test_cues_as_words_in_a_table(tmp_path, cell):
    table = f"text,cues\nIn May the mayor may go or could be late.,{cell}\nIt is.,\n"
    (_, label, cues), certain = read(write(tmp_path, {"a.csv": table}))
    assert (label, [cue[0] for cue in cues], certain) == (1, ["may", "could be"], ("It is.", 0, []))


def test_a_word_marks_each_of_its_occurrences_outside_a_longer_cue(tmp_path):
    record = {"text": "It may or may not, may, and isn’t.", "cues": ["may", "may not", "n't"]}
    [example] = load_corpus(write(tmp_path, {"a.jsonl": lines(record)})).examples
    assert example.cues == ((3, 6), (10, 17), (19, 22), (30, 33))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", COLUMNS, r"types Hedge \(2\), Neg \(1\)"),
        ("a.conll", COLUMNS.replace("MD ", ""), "line 2: 2 columns, where 3"),
        ("a.conll", COLUMNS.replace("I-Hedge", "IHedge"), "line 3: 'IHedge' is no tag"),
        ("a.conll", "Our own corpus\n\n" + COLUMNS, "line 1: 'corpus' is no tag"),
        ("a.conll", "It PRP\n", "no column of tags"),
        ("a.ann", ANNOTATIONS, "no a.txt beside it"),
        ("a.jsonl", lines({"tokens": ["a"], "tags": ["B-X"]}), r"types X \(1\)"),
        ("a.jsonl", lines({"tokens": ["a"], "tags": []}), "line 1: 1 tokens, but 0 tags"),
        ("a.jsonl", lines({"tokens": ["a"], "tags": [2]}), "the tag 2 is a number"),
        ("a.jsonl", lines({"tokens": ["a"], "mine": ["O"]}), "no list of tags"),
        ("a.jsonl", lines({"text": "b", "tokens": ["a"], "tags": ["O"]}), "'a' is not next"),
        ("a.jsonl", lines({"text": "The mayor", "cues": ["may"]}), "'may' is not among the words"),
    ],
)
def test_faults_in_tags_and_words_are_named(tmp_path, name, content, message):
    with pytest.raises(KuzError, match=message):
        read(write(tmp_path, {name: content}))


def test_train_takes_the_types_and_the_language(toy_corpus, tmp_path):
    sentences = (example.text.split() for example in toy_corpus.examples)
    records = (
        {"tokens": s, "tags": ["B-Hedge" if w in CUES else "O" for w in s]} for s in sentences
    )
    path = write(tmp_path, {"a.jsonl": lines(*records)})
    detector = Detector.load(
        train("svm_cues", path, out=tmp_path / "m", cue_types=["Hedge"], language="ES")
    )
    assert (detector.manifest.dev["f1"], detector.language) == (1, "es")


@pytest.mark.slow
def test_a_tagger_learns_a_brat_folder(kuz, kinds_corpus, toy_vectors, tmp_path):
    for number, example in enumerate(kinds_corpus.examples):
        cues = [cue for layer in example.layers for cue in layer.cues]
        annotations = "".join(
            f"T{n}\t{c.kind.title()} {c.start} {c.end}\t{c.text}\n"
            f"T9{n}\tSpan {c.scope.start} {c.scope.end}\t{c.scope.text}\n"
            f"R{n}\tScope Arg1:T{n} Arg2:T9{n}\n"
            for n, c in enumerate(cues)
        )
        write(tmp_path / "brat", {f"{number}.txt": example.text, f"{number}.ann": annotations})
    assert "Possibility (48)" in kuz("train", "cue_tagger", "--data", "brat", status=1).err
    data = ("--data", "brat", "--cue-types", "Possibility=maybe,Negation")
    quick = ("--no-refit", "--epochs", 6, "--set", "learning_rate=0.01", "--set", "batch_size=16")
    small = ("--set", "units=12", "--set", "scope_units=12", "--set", "scope_dilations=1,2")
    kuz("train", "cue_tagger", *data, *quick, *small, "--vectors", toy_vectors, "--out", "m")
    [found] = Detector.load("m").predict(["Ana may be new, but it is not closed."])
    assert [(cue.kind, cue.scope.text) for cue in (*found.cues, *found.other_cues)] == [
        ("maybe", "may be new"),
        ("negation", "not closed"),
    ]
    assert json.loads(kuz("evaluate", "--model", "m", *data, "--json").out)["f1"] > 0.95
