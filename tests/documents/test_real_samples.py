"""Real files, from the tests of titipata/pubmed_parser and Unstructured-IO/unstructured."""

import os
import re
from pathlib import Path

import pytest

from keras_uncertainty import KuzError
from keras_uncertainty.documents import read_document

FOLDER = Path(os.environ.get("KUZ_DATA_DIR", "absent")) / "documents"
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="needs documents/ in KUZ_DATA_DIR")


@pytest.mark.parametrize(
    ("name", "least", "most_unfinished"),
    [
        ("docx-tables.docx", 20, 0),
        ("handbook-1p.docx", 20, 0),
        ("example-10k-1p.html", 40, 2),
        ("example-with-scripts.html", 150, 5),
        ("layout-parser-paper-fast.pdf", 35, 3),
        ("multi-column-2p.pdf", 45, 1),
        ("pone.0046493.nxml", 300, 3),
        ("pubmed-29768149.xml", 14, 0),
    ],
)
def test_whole_sentences_without_markup(name, least, most_unfinished):
    found = list(read_document(FOLDER / name))
    assert len(found) >= least
    markup = re.compile(r"</?[a-z]+[ >].*>|&\w+;|https?://|function ?\(|arXiv:|[\x00-\x1f\ufffe]")
    assert not [s.text for s in found if markup.search(s.text) or len(s.text) > 1000]
    running = [s.text for s in found if s.role == "text" and len(s.text) > 100]
    unfinished = [t for t in running if not re.search(r"""[.!?:]["”)]*(\[\d+\])*$""", t)]
    assert len(unfinished) <= most_unfinished, unfinished
    assert not [text for text in running if re.match(r"[a-z]+ ", text)]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("password.pdf", "a password"),
        ("loremipsum-flat.pdf", "a scan"),
        ("fake-html-cp1252.html", "--encoding"),
        ("stanley-cups.xlsx", "an Excel workbook"),
    ],
)
def test_refusals(name, cause):
    with pytest.raises(KuzError, match=cause):
        list(read_document(FOLDER / name))
