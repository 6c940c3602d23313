import gzip
import pickle
import subprocess
import sys
from functools import partial

import pytest

from keras_uncertainty import KuzError
from keras_uncertainty.documents import (
    DOCUMENT_FORMATS,
    document_format,
    read_document,
    refuse_binary,
)
from keras_uncertainty.documents.binary import OLD_OFFICE
from tests.documents import article
from tests.documents.conftest import texts

WRITERS = {
    "a.md": article.write_markdown,
    "a.HTML": article.write_html,
    "a.xml": article.write_jats,
    "a.docx": article.write_docx,
    "ragged.pdf": article.write_pdf,
    "justified.pdf": partial(article.write_pdf, align="J"),
    "ragged-columns.pdf": partial(article.write_pdf, columns=2),
    "justified-columns.pdf": partial(article.write_pdf, columns=2, align="J"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_the_same_article_gives_the_same_sentences(tmp_path, read, name):
    WRITERS[name](path := tmp_path / name)
    sentences = list(read_document(path))
    assert texts(sentences) == article.SENTENCES
    assert [s.role for s in sentences] == [role for role, part in article.ARTICLE for _ in part]
    assert (sentences[1].section, sentences[-1].section) == ("The harbour wall", "What was found")
    assert pickle.loads(pickle.dumps(sentences)) == sentences
    assert read(f"{name}.gz", gzip.compress(path.read_bytes())) == sentences


def test_offsets_are_those_of_the_extracted_prose(read):
    first, second, third = read("a.html", "<h1>Title</h1> <p> It <b>may</b>\n rain. It is June.")
    prose = "Title\n\nIt may rain. It is June."
    assert [prose[s.start : s.end] for s in (first, second, third)] == texts([first, second, third])
    assert prose[slice(*second.locate(3, 6))] == "may"


def test_plain_text_keeps_its_markup_and_offsets(read):
    source = "# Title\r\n\r\nIt *may*\r\nrain. See www.example.org."
    for encoding in ("utf-8", "utf-16-le"):
        found = read("a.md", f"\ufeff{source}".encode(encoding), format="text", encoding=encoding)
        assert [source[s.start : s.end] for s in found] == texts(found)
        assert [(s.text[:3], s.paragraph) for s in found] == [("# T", 0), ("It ", 1), ("See", 1)]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.xml", '<?xml version="1.0"?><!-- <html> --><j:article xmlns:j="x">', "jats"),
        ("a.XML", '<!DOCTYPE PubmedArticleSet SYSTEM "a.dtd"><PubmedArticleSet/>', "pubmed"),
        ("a.xml", "<Annotation><sentence>It is.</sentence></Annotation>", None),
        ("a.xml", "", None),
        ("a.txt", "<article/>", None),
        ("a.csv.gz", "", None),
        ("a.Pdf.GZ", "", "pdf"),
    ],
)
def test_the_format_follows_from_the_suffix_or_the_root(tmp_path, name, content, expected):
    (tmp_path / name).write_text(content)
    assert document_format(tmp_path / name) == expected


@pytest.mark.parametrize(
    ("name", "head", "what"),
    [
        ("a.doc", OLD_OFFICE, "an old Word file"),
        ("a.docx", OLD_OFFICE, "has a password"),
        ("a.pptx", b"PK\x03\x04", "a PowerPoint file"),
        ("a.txt", b"PK\x03\x04", "a zip archive"),
        ("a.txt", b"%PDF-1.7", "a PDF"),
        ("a.md", b"\x89PNG\r\n", "a PNG image"),
        ("a.pdf", b"\xff\xd8\xff\xe0", "a JPEG image"),
        ("a.doc", rb"{\rtf1", "an RTF document"),
        ("a.ANN", b"T1\tCue 0 3\tmay", "brat annotations"),
        ("a.bin", b"abc" + bytes(20), "a binary file"),
        ("a.xml", b'<?xml version="1.0"?><rss/>', "neither JATS nor PubMed"),
    ],
)
def test_another_format_is_refused_as_what_it_is(read, name, head, what):
    with pytest.raises(KuzError, match=f"{name} is .*{what}"):
        read(name, head)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("start", ["BM", "MZ", "ID3", "PAR1", "GIF89a", "%PDF", "RIFF", "Café"])
def test_text_is_not_taken_for_binary(encoding, start):
    assert refuse_binary("a.txt", f"{start} is a name that may mislead.".encode(encoding)) is None


@pytest.mark.parametrize("form", ["text", *DOCUMENT_FORMATS])
@pytest.mark.parametrize("name", ["junk", "junk.gz", "absent"])
def test_an_unreadable_file_gets_one_line(tmp_path, form, name):
    if name != "absent":
        (tmp_path / name).write_bytes(b"\xff\xfe\xfd junk \x81")
    with pytest.raises(KuzError, match=f"^[^\n]*{name} [^\n]*\\.$"):
        list(read_document(tmp_path / name, form))


def test_a_gzipped_file_is_limited_by_what_it_unpacks_to(read):
    with pytest.raises(KuzError, match="more than 10 MB"):
        read("a.md.gz", gzip.compress(b" " * 11_000_000, 1))


def test_a_document_without_prose_gets_a_note(read, caplog):
    assert read("a.html", "<script>maybe()</script>") == []
    assert "a.html has no prose" in caplog.text


def test_plain_text_imports_no_formats_library(tmp_path):
    (tmp_path / "a.txt").write_text("It may rain.")
    code = """import sys, keras_uncertainty.cli.report
from keras_uncertainty.documents import read_document
print(len(list(read_document("a.txt"))))
print(*{"lxml", "docx", "pypdfium2", "markdown_it", "jinja2"} & set(sys.modules))"""
    found = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert found.stdout.split() == [b"1"]
