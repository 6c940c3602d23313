"""A small valid file of each format. `SLOT` stands where a sentence of prose belongs."""

import io
import zipfile
from functools import cache

SLOT = "SLOTTED"
_PROSE = (
    'Weather\n\nIt may rain, said Dr. Doe et al. [2011]. "The pipe is 5" wide."\n'
    f"1. The pump was replaced\n2. It leaks.12 Café (approx. 3 days).\n\n{SLOT}\n"
)
_CSV = f'Survey\n\nid,text,label\n1,"It may, he ""said"".",1\r\n2,"Two\nlines.",0\n3,{SLOT},0\n'
_OBJECTS = [
    '{"id": 1, "text": "It may \\u00e9.", "tags": ["a"], "meta": {"n": 1.5e3}}',
    f'{{"id": 2, "text": "{SLOT}", "tags": [], "meta": {{}}, "ok": true}}',
    '{"id": 3, "text": null}',
]
_PDF_TEXT = f"BT /F 12 Tf 72 700 Td (It may rain in the hy-) Tj 0 -14 Td (phen. {SLOT}) Tj ET"

TEXTS = {
    "a.txt": _PROSE,
    "labelled.txt": f"1 :: It may rain.\n\n0 :: {SLOT}\n",
    "fasttext.txt": f"__label__1 It may rain.\n{SLOT} __label__0\n",
    "a.csv": _CSV,
    "semicolons.csv": _CSV.replace(",", ";"),
    "a.tsv": f'id\ttext\n1\t"Yes," he said.\n2\t"Two\nlines."\n3\t{SLOT}\n',
    "column.tsv": f'text\nCall, text, or email.\n"It may."\n{SLOT}\n',
    "a.jsonl": "\n".join(_OBJECTS),
    "a.json": "[\n" + ",\n".join(_OBJECTS) + ', "Dry."]',
    "corpus.xml": (
        '<?xml version="1.0"?><Annotation><Document><sentence id="1">A &amp; B <xcope id="X">'
        '<cue type="speculation" ref="X">may</cue> bind</xcope>.</sentence>'
        f'<sentence certainty="certain">{SLOT}</sentence></Document></Annotation>'
    ),
    "a.md": (
        f"---\ntitle: T\n---\n# Head *one*\n\n{SLOT}\n\n"
        "It **may** [rain](http://a.b/c) &amp; `x`[^1]\\.\n\n> - a\n>   b $x$\n\n"
        "| a | b |\n|---|---|\n| c \\| d | <b>e</b> |\n\n```\ncode\n```\n"
        "<div>\n\tIt is.<!-- no -->\n</div>\n\n[^1]: A note. <http://a.b> ![i](j)\n\nT\n==\n"
    ),
    "a.html": (
        '<!DOCTYPE html><html><head><meta charset="utf-8"><title>T</title></head><body><nav>N</nav>'
        f"<main><h1>Head</h1><p>{SLOT}</p><ul><li>It <b>may</b><br>rain<sup><a href='#'>1</a></sup>"
        "</li></ul><table><tr><td>a &amp; b</td></tr></table><pre>x = 1</pre></main></body></html>"
    ),
    "a.nxml": (
        "<article><front><article-meta><title-group><article-title>T</article-title></title-group>"
        "<abstract><p>It may.</p></abstract></article-meta></front><body><sec><title>S</title>"
        f'<p>{SLOT}</p><p>It is <italic>so</italic> [<xref ref-type="bibr">1</xref>].</p></sec>'
        "</body><back><ref-list><ref>R</ref></ref-list></back></article>"
    ),
    "pubmed.xml": (
        "<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>1</PMID><Article><ArticleTitle>T"
        f'</ArticleTitle><Abstract><AbstractText Label="AIM">{SLOT}</AbstractText></Abstract>'
        "</Article></MedlineCitation></PubmedArticle></PubmedArticleSet>"
    ),
    "a.pdf": (
        "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        "2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        "3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 6120 792]/Contents 4 0 R/Resources"
        "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
        f"4 0 obj<<>>stream\n{_PDF_TEXT}\nendstream endobj\ntrailer<</Root 1 0 R>>\n%%EOF\n"
    ),
}
NAMES = (*TEXTS, "a.docx", "a.xlsx")


@cache
def members(name: str) -> dict[str, bytes]:
    """Return the files within a zipped sample. Any other sample is its own one member."""
    if name in TEXTS:
        return {"": TEXTS[name].encode()}
    with zipfile.ZipFile(_docx() if name == "a.docx" else _xlsx()) as archive:
        return {path: archive.read(path) for path in archive.namelist()}


def pack(parts: dict[str, bytes]) -> bytes:
    """Return the file that has these members."""
    if "" in parts:
        return parts[""]
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for path, content in parts.items():
            archive.writestr(zipfile.ZipInfo(path), content)
    return file.getvalue()


def _docx() -> io.BytesIO:
    import docx

    document, file = docx.Document(), io.BytesIO()
    document.add_heading("Head", 1)
    document.add_paragraph(SLOT)
    document.add_paragraph("It may rain.", style="List Bullet")
    document.add_table(1, 2).cell(0, 0).text = "A cell."
    document.save(file)
    return file


def _xlsx() -> io.BytesIO:
    import datetime

    import openpyxl

    workbook, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["id", "text", "day"], [1, SLOT, datetime.date(2020, 1, 2)], [2.5, "Dry.", None]):
        workbook.active.append(row)
    workbook.save(file)
    return file
