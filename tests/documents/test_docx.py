import zipfile
from io import BytesIO

import docx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from keras_uncertainty import KuzError
from tests.documents.conftest import texts


def saved(document):
    document.save(file := BytesIO())
    return file.getvalue()


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def test_tracked_changes_fields_text_boxes_and_notes(read):
    document = docx.Document()
    paragraph = f"""<w:p {nsdecls("w")}>{run("It ")}
        <w:del><w:r><w:delText>will </w:delText></w:r></w:del><w:ins>{run("may ")}</w:ins>
        <w:r><w:pict><w:txbxContent><w:p>{run("A box.")}</w:p></w:txbxContent></w:pict></w:r>
        <w:r><w:instrText>HYPERLINK maybe</w:instrText></w:r>{run("perhaps ", "<w:vanish/>")}
        <w:hyperlink>{run("rain.")}</w:hyperlink>{run("12", '<w:vertAlign w:val="superscript"/>')}
        </w:p>"""
    document.element.body.insert(0, parse_xml(paragraph))
    notes = f"<w:footnotes {nsdecls('w')}><w:footnote><w:p>{run('A note.')}</w:p></w:footnote>"
    content = f"{notes}</w:footnotes>".encode()
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, content)
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    found = read("a.docx", saved(document))
    assert texts(found) == ["It may rain.", "A box.", "A note."]
    assert found[-1].section == "Footnotes"


def test_cells_come_once_and_code_and_contents_never(read):
    document = docx.Document()
    for style in ("Source Code", "toc 1"):
        document.styles.add_style(style, WD_STYLE_TYPE.PARAGRAPH)
        document.add_paragraph("maybe", style)
    table = document.add_table(2, 2)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Both"
    table.cell(1, 0).text, table.cell(1, 1).text = "Left", "Right"
    document.add_paragraph("After")
    found = read("a.docx", saved(document))
    assert texts(found) == ["Both", "Left", "Right", "After"]
    assert [sentence.role for sentence in found] == ["cell", "cell", "cell", "text"]


def test_a_bold_line_is_a_heading(read):
    document = docx.Document()
    document.add_paragraph().add_run("Purpose").bold = True
    document.add_paragraph().add_run("It is bold, but a sentence.").bold = True
    assert [(s.role, s.section) for s in read("a.docx", saved(document))] == [
        ("heading", "Purpose"),
        ("text", "Purpose"),
    ]


@pytest.mark.parametrize(
    ("size", "message"), [(51_000_000, "unpacks to more than 50 MB"), (1, "not a Word file")]
)
def test_a_zip_that_is_too_large_or_no_document_is_refused(read, size, message):
    with zipfile.ZipFile(file := BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", b" " * size)
    with pytest.raises(KuzError, match=message):
        read("a.docx", file.getvalue())
