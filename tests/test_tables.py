"""CSV and TSV: a table comes back with its own rows and cells, or the reader says why not."""

import csv
import gzip
import io
import random
from pathlib import Path

import pytest

from keras_uncertainty import KuzError
from keras_uncertainty.data import ReadOptions, load_corpus
from keras_uncertainty.data.reader import read_blocks
from keras_uncertainty.data.records import Fault


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Write a file, and return its records: a dict of fields, or a `Fault`."""
    monkeypatch.chdir(tmp_path)

    def run(name, content, **options):
        data = content if isinstance(content, bytes) else content.encode()
        Path(name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        blocks = read_blocks(Path(name), ReadOptions(**options), prose=True)
        return [fields for block in blocks for _, fields in block.records()]

    return run


def texts(records):
    return [fields if isinstance(fields, Fault) else fields["text"] for fields in records]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,type,body\n1,text,It may rain.\n2,image,Dry.\n"),
        ("a.csv", "id,type,body\na,text,b\n"),
        ("a.csv", ",type,body\na,text,b\n"),
        ("a.csv", "id,body\nx,a;text;b\n"),
        ("a.csv", 'id;body\nx;"a\n\ntext\nb"\n'),
        ("a.csv", "1,text,It may rain.\n2,image,Dry.\n"),
        ("a.csv", "body\nIt may rain.\ntext\nDry.\n"),
        ("a.tsv", "body\nPeople may call, text, or email us.\n"),
        ("a.tsv", "Call, text, or email\nDry.\n"),
    ],
)
def test_a_row_of_data_is_not_taken_for_the_header(read, name, content):
    with pytest.raises(KuzError, match=r"no column named 'text'.*--text-column"):
        read(name, content)


@pytest.mark.parametrize(
    "title", ["Survey\n", "Survey,,\n,,\n", "Exported:,2024-01-02\n\n", '"A, B"\n', "Text\n\n"]
)
def test_a_title_is_passed_over(read, title):
    assert texts(read("a.csv", title + "id,text,n\n1,It may.,2\n")) == ["It may."]


@pytest.mark.parametrize(
    "content",
    [
        "Survey,March\nid,text\n1,It may.\n",
        "Survey\ntext\nIt may.\n",
        "Text,\nid,text\n1,It may.\n",
    ],
)
def test_a_title_that_could_be_the_header_needs_a_flag(read, content):
    with pytest.raises(KuzError, match="--header-line"):
        read("a.csv", content)
    assert texts(read("a.csv", content, header_line=2)) == ["It may."]


@pytest.mark.parametrize("name", ["a.tsv", "a.TSV", "a.tsv.gz"])
def test_one_column_of_a_tsv_keeps_its_commas(read, name):
    rows = ["People may call, text, or email us.", "call,text,email", "text", "a; b|c"]
    assert texts(read(name, "\n".join(["text", *rows]))) == rows


@pytest.mark.parametrize(
    "content",
    [
        'text\n"It rains.\nIt may snow.\nSo what?"\n',
        'id\ttext\n1\t"It rains.\n2\tIt may snow.\n3\tSo what?"\n',
    ],
)
def test_a_quotation_over_three_rows_of_a_tsv_is_not_joined(read, content):
    faults = read("a.tsv", content)
    assert len(faults) == 3
    assert "lines 2 to 4" in faults[0].cause
    assert "--quotes plain" in faults[0].cause
    rows = ['"It rains.', "It may snow.", 'So what?"']
    assert texts(read("a.tsv", content, quotes="plain")) == rows
    assert len(read("a.tsv", content, quotes="csv")) == 1


def test_a_tsv_may_have_unclosed_quotes_or_quoted_line_breaks(read):
    rows = ['"It rains.', "It may snow.", '"Yes," he said.']
    assert texts(read("a.tsv", "id\ttext\n" + "".join(f"1\t{row}\n" for row in rows))) == rows
    assert texts(read("a.tsv", 'id\ttext\n1\t"It may\nrain."\n')) == ["It may\nrain."]


def test_a_note_says_when_a_tsv_loses_quotes(read, caplog):
    assert texts(read("a.tsv", 'id\ttext\n1\t"It may."\n2\t"It is."\n')) == ["It may.", "It is."]
    assert ["--quotes plain keeps them" in note for note in caplog.messages] == [True]


@pytest.mark.parametrize("last", ["5,e", '5,"e"', '5,"e\n"'])
def test_an_unclosed_quote_costs_only_its_own_row(read, last):
    first, fault, *rest = texts(read("a.csv", f'id,text\n1,a\n2,"b\n3,c\n4,d\n{last}\n'))
    assert isinstance(fault, Fault)
    assert [first, *map(str.strip, rest)] == ["a", "c", "d", "e"]


def test_the_rest_of_a_broken_cell_is_not_taken_for_rows(read):
    *faults, last = texts(read("a.csv", 'id,text\n1,"a\nb\nc "d" e"\n2,f\n'))
    assert (list(map(type, faults)), last) == ([Fault] * 3, "f")


def test_cells_keep_their_spaces_unless_the_header_has_them_too(read):
    assert read("a.csv", "id,text\n 1,  a \n") == [{"id": " 1", "text": "  a "}]
    assert read("a.csv", 'id, text\n1, "a, b"\n') == [{"id": "1", "text": "a, b"}]


def test_a_repeated_header_is_left_out_with_a_note(read, caplog):
    assert texts(read("a.csv", "id,text\n1,a\nid,text\n2,b\n")) == ["a", "b"]
    assert "repeats its header in 1 of" in caplog.text


def test_excels_unicode_text_is_a_table(read):
    content = "id\tText\r\n1\tIt may rain. Or not.\r\n".encode("utf-16")
    assert read("a.txt", content, encoding="utf-16") == [
        {"id": "1", "Text": "It may rain. Or not."}
    ]
    with pytest.raises(KuzError, match="--encoding"):
        read("a.csv", content)


def test_text_that_may_be_a_table_gets_a_note_and_prose_does_not(read, caplog):
    assert texts(read("a.txt", "People may call, text, or email us.")) == [
        "People may call, text, or email us."
    ]
    assert not caplog.text
    read("a.txt", "id\tbody\n1\tIt may rain.\n")
    assert "--input-format tsv" in caplog.text


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("options", [{}, {"header_line": 0}])
def test_columns_go_by_number_without_a_header(read, delimiter, options):
    content = "2,It may rain.,1\n1,Dry.,0\n".replace(",", delimiter)
    first, _ = read("a.csv", content, text_column="2", **options)
    assert first == {"column_1": "2", "column_2": "It may rain.", "column_3": "1"}
    corpus = load_corpus("a.csv", options=ReadOptions(text_column="2", label_column="3", **options))
    assert [(e.text, e.label) for e in corpus.examples] == [("It may rain.", 1), ("Dry.", 0)]


def test_a_number_can_also_be_a_columns_name(read):
    assert read("a.csv", "0,1\n7,It may.\n", text_column="1") == [{"0": "7", "1": "It may."}]
    assert read("a.csv", "id,2024\n7,a\n", text_column="2024") == [{"id": "7", "2024": "a"}]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("1;a, b\n2;c, d\n", {"text_column": "2"}, "--delimiter"),
        ("1,a\n", {"text_column": "3"}, "2 columns"),
        ("1,a\n", {"header_line": 0}, "--text-column"),
        ("id:text\n1:a\n", {"delimiter": "::"}, "one character"),
    ],
)
def test_what_is_still_unclear_names_its_flag(read, content, options, message):
    with pytest.raises(KuzError, match=message):
        read("a.csv", content, **options)


def test_the_flags_reach_the_reader(kuz):
    Path("a.csv").write_text('"Yes," he said; twice\n')
    flags = ("--no-header", "--delimiter", "tab", "--quotes", "plain")
    assert '"Yes," he said; twice' in kuz("predict", "a.csv", *flags).out
    assert "not both" in kuz("predict", "a.csv", *flags, "--header-line", 1, status=2).err


PIECES = [
    *",;|\t\"'\n\r \\",
    '""',
    "\r\n",
    "text",
    "label",
    "It may rain.",
    "é",
    "1",
    "\u2028",
    "x",
]


def random_table(rng):
    """Return a header, and rows that are neither empty nor a copy of it."""
    header = [*rng.sample(["id", "a b", "a,b", "c;d", 'e"f', "g\nh"], rng.randrange(4)), "text"]
    rng.shuffle(header)
    rows = (
        ["".join(rng.choices(PIECES, k=rng.randrange(4))) for _ in header]
        for _ in range(rng.randrange(1, 6))
    )
    return header, [row for row in rows if "".join(row).strip() and row != header]


def write_with_csv(rng, header, rows, delimiter):
    file = io.StringIO(newline="")
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
    ending = rng.choice(["\r\n", "\n", "\r"])
    for row in (header, *rows):
        # The csv module quotes only those line breaks that are in its line terminator.
        csv.writer(file, delimiter=delimiter, quoting=quoting).writerow(row)
        file.seek(file.tell() - 2)
        file.truncate()
        file.write(ending)
    return file.getvalue().encode()


def write_with_pyarrow(rng, header, rows, delimiter):
    arrow, arrow_csv = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.csv")
    columns = [arrow.array([row[i] for row in rows], arrow.string()) for i in range(len(header))]
    style = rng.choice(["needed", "all_valid"])
    file = io.BytesIO()
    options = arrow_csv.WriteOptions(delimiter=delimiter, quoting_style=style)
    arrow_csv.write_csv(arrow.table(columns, names=header), file, options)
    return file.getvalue()


@pytest.mark.parametrize("write", [write_with_csv, write_with_pyarrow])
@pytest.mark.parametrize("tables", [500, pytest.param(2500, marks=pytest.mark.slow)])
def test_a_random_table_comes_back_or_is_refused(read, write, tables):
    rng, refused = random.Random(tables), 0
    for _ in range(tables):
        header, rows = random_table(rng)
        delimiter = rng.choice(",;\t|")
        content = rng.choice([b"", b"\xef\xbb\xbf"]) + write(rng, header, rows, delimiter)
        expected = [dict(zip(header, row, strict=True)) for row in rows]
        name = "a.tsv" if delimiter == "\t" and rng.random() < 0.8 else "a.csv"
        assert read(name, content, delimiter=delimiter, quotes="csv", header_line=1) == expected
        try:
            found = read(name, content)
        except KuzError:
            found = [Fault("")]
        if any(isinstance(fields, Fault) for fields in found):
            refused += 1
        else:
            assert found == expected, content
    assert refused < tables / 5
