import gzip
import io
import sys
from pathlib import Path

import pytest

from keras_uncertainty import KuzError
from keras_uncertainty.data import ReadOptions, load_corpus
from keras_uncertainty.data.reader import read_blocks

ROWS = [("It may be, he said.", 1), ("Café; open.", 0)]


def read(tmp_path, name, content, **options):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_corpus(path, options=ReadOptions(**options))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'text,label\n"It may be, he said.",1\nCafé; open.,0\n'),
        ("a.CSV", '\ufeffLabel;Text\r\nTRUE;It may be, he said.\r\n;\r\n\r\nfalse;"Café; open."'),
        (
            "a.csv",
            'Text\n\n,\nid, Sentence, LABEL\n1, "It may be, he said.",1.0\n2, Café; open.,0,\n',
        ),
        ("a.csv", "sep=|\rtext|label\rIt may be, he said.|Uncertain\rCafé; open.| certain \r"),
        ("a.tsv", "text\tlabel\nIt may be, he said.\t1\ntext\tlabel\nCafé; open.\t0\n"),
        (
            "a.jsonl",
            '\ufeff{"Text": "It may be, he said.", "label": true}\r\n\r\n'
            '{"text": "Caf\\u00e9; open.", "label": "0"}',
        ),
        ("a.txt", "\n1 :: It may be, he said.\r\ncertain :: Café; open."),
        ("a.train", "__label__true It may be, he said.\n\nCafé; open. __label__0\n"),
        (
            "a.tsv.GZ",
            gzip.compress("text\tlabel\nIt may be, he said.\t1\nCafé; open.\t0".encode(), mtime=0),
        ),
    ],
)
def test_files_as_people_save_them(tmp_path, name, content):
    assert [(e.text, e.label) for e in read(tmp_path, name, content).examples] == ROWS


def test_quotations_in_a_tsv_stay(tmp_path):
    content = 'text\tlabel\n"Yes," he said.\t0\n"He said ""no""."\t0\n"Yes" or "no"\t1\n'
    texts = [example.text for example in read(tmp_path, "a.tsv", content).examples]
    assert texts == ['"Yes," he said.', 'He said "no".', '"Yes" or "no"']


def test_options_name_the_rest(tmp_path):
    content = "review,stars\nDéjà vu,Bad\nFine,good\n".encode("cp1252")
    options = {"text_column": "Review", "label_column": "stars", "positive_label": "GOOD"}
    corpus = read(tmp_path, "a.csv", content, encoding="cp1252", **options)
    assert [(e.text, e.label) for e in corpus.examples] == [("Déjà vu", 0), ("Fine", 1)]
    assert corpus.labels == ("bad", "good")


def test_unknown_spans_are_not_no_spans(tmp_path):
    lines = [
        '{"text": "It may", "label": 1, "cues": [[3, 6]], "doc": 7}',
        '{"text": "It might", "label": 1, "cues": null}',
        '{"text": "It is", "label": 0}',
    ]
    examples = read(tmp_path, "a.jsonl", "\n".join(lines)).examples
    assert [(e.cues, e.doc) for e in examples] == [(((3, 6),), "7"), (None, None), ((), None)]


@pytest.mark.parametrize(
    "sentences",
    [
        '<sentence>A &amp; B <xcope><cue type="speculation">may</cue> bind</xcope>.</sentence>'
        '</Document><Document><sentence>It does <cue type="negation">not</cue>.</sentence>',
        '<sentence certainty="uncertain">A &amp; B <ccue>may</ccue> bind.</sentence>'
        '</Document><Document><sentence certainty="certain">It does not.</sentence>',
        '<Sentence>A &amp; B <ccue type="speculation_modal_probable_">may</ccue> bind.</Sentence>'
        "</Document><Document><Sentence>It does not.</Sentence>",
    ],
    ids=["task 2", "task 1", "szeged"],
)
def test_xml_forms(tmp_path, sentences):
    content = f'\ufeff<!DOCTYPE A PUBLIC "x" "absent.dtd"><A><Document>{sentences}</Document></A>'
    first, second = read(tmp_path, "a.xml", content).examples
    assert (first.text, first.label, first.cues) == ("A & B may bind.", 1, ((6, 9),))
    assert (second.text, second.label, second.cues) == ("It does not.", 0, ())
    assert first.doc != second.doc


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "no column named 'text'"),
        ("a.csv", "text,label\n", "holds no sentences"),
        ("a.csv", "text,label\n,1\n", "holds no sentences"),
        ("a.csv", "text,class\na,1\n", "--label-column"),
        ("a.csv", "text,label\na,1\nb,\n", "line 3: no label"),
        ("a.csv", "text,label\na,1\nb,maybe\n", "line 3: the label 'maybe'.*--positive-label"),
        ("a.csv", "label,text\n1,a, b\n", "line 2: 3 cells under 2"),
        ("a.csv", 'label,text\n1,"a\n0,b\n', "quotes"),
        ("a.csv", "text,label,Text\na,1,b\n", "two columns named 'text'"),
        ("a.csv", "text,label\né,1\n".encode("cp1252"), "--encoding"),
        ("a.jsonl", '{"text": "a", "label": 1}\n{"text"', "line 2: not a JSON object"),
        ("a.jsonl", '{"text": 3, "label": 1}', "line 1: no string"),
        ("a.jsonl", '{"text": "a", "label": 1, "cues": [[0, 9]]}', "offsets within the text"),
        ("a.xml", "<a><sentence>b</a>", "not well-formed.*line 1"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "entities"),
        ("a.xml", "<a><p>b</p></a>", "no <sentence>"),
        ("a.xml", "<a>" * 1001, "nests more than"),
        ("a.txt", "It may.", "label :: sentence"),
        ("a.txt", "1 :: It may.\nIt is.", "line 2: not `label :: sentence`"),
        ("a.txt", "__label__1 __label__0 It may.", "line 1: not a sentence with one __label__"),
        ("a.csv.gz", gzip.compress(b"text,label\na,1\n", mtime=0)[:-9], "not a whole gzip"),
        ("a.csv", "text,label\na,1\n".encode("utf-16"), "line 1: not utf-8.*--encoding"),
        ("a.parquet", "text,label", "cannot be read as Parquet"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, name, content, message):
    with pytest.raises(KuzError, match=message):
        read(tmp_path, name, content)


@pytest.mark.parametrize(
    ("name", "frame"),
    [("a.jsonl", '{"text": "%s"}'), ("a.csv", "text\n%s"), ("a.xml", "<sentence>%s</sentence>")],
)
def test_a_record_past_the_limit_is_refused(tmp_path, name, frame):
    with pytest.raises(KuzError, match="more than 5,000,000 characters"):
        read(tmp_path, name, frame % ("a" * 5_000_001))


@pytest.mark.parametrize(
    ("name", "counts"),
    [("bioscope_full_papers.xml", (2670, 519)), ("szeged_wiki_excerpt.xml", (286, 52))],
)
def test_real_samples(real_data, name, counts):
    examples = load_corpus(real_data / "formats" / name).examples
    assert (len(examples), sum(example.label for example in examples)) == counts


@pytest.mark.parametrize("encoding", ["utf-8", "UTF8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("prose", [True, False])
def test_a_bom_is_not_text_under_any_encoding(tmp_path, encoding, prose):
    path = tmp_path / "a.txt"
    path.write_bytes("\ufeffIt is.\n\nIt may be.".encode(encoding))
    [block] = read_blocks(path, ReadOptions(encoding=encoding), prose=prose)
    numbers, texts = (0, 8) if prose else (1, 3), ({"text": "It is."}, {"text": "It may be."})
    assert list(block.records()) == list(zip(numbers, texts, strict=True))


@pytest.mark.parametrize("start", [b"", b"[\n"])
@pytest.mark.parametrize("blank", [b" ", b" " * 999 + b"\n"], ids=["spaces", "lines"])
@pytest.mark.parametrize("form", ["text", "json", "jsonl", "csv"])
def test_endless_white_space_is_refused_early(monkeypatch, start, blank, form):
    file = io.BytesIO((b"text\n" if form == "csv" else start) + blank * (10_000_000 // len(blank)))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(file))
    with pytest.raises(KuzError, match="5,000,000 characters of white space"):
        list(read_blocks(Path("-"), ReadOptions(input_format=form), prose=True))
    assert file.tell() < 8_000_000


def test_documents_give_their_sentences_as_records(tmp_path):
    (tmp_path / "a.html").write_text("<script>maybe()</script><p>It is. It <b>may</b> be.</p>")
    [block] = read_blocks(tmp_path / "a.html", ReadOptions(), prose=True)
    assert [fields["text"] for _, fields in block.records()] == ["It is.", "It may be."]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.ann", "T1\tCue 3 6\tmay", "brat"),
        ("a.txt", "%PDF-1.4", "PDF"),
        ("a.csv", "PK\3\4", "zip"),
    ],
)
def test_a_file_that_is_not_text_is_refused_as_what_it_is(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(KuzError, match=message):
        list(read_blocks(tmp_path / name, ReadOptions(), prose=True))
