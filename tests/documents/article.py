"""One invented article, written in each format."""

from html import escape

import pytest

#: Each part is a role, and its sentences.
ARTICLE = [
    ("heading", ["The harbour wall"]),
    (
        "text",
        [
            "The east wall was built in 1911 by Dr. Hale and has never been rebuilt.",
            "Divers found a crack below the waterline (see Fig. 2), which may have opened during "
            "the storms that reached the coast in January.",
            'They called it "a well-known fault" & went home.',
        ],
    ),
    ("heading", ["What was found"]),
    ("item", ["The pump was replaced"]),
    ("item", ["The valve may be leaking, although nobody from the Harbour Board has seen it leak"]),
    ("item", ["The tank is full"]),
    *[
        (
            "text",
            [
                f"Survey {number} suggests that water is washing out the fill behind the wall, as "
                "Captain Reed and the engineers of the North Sea Company had warned in 1987.",
                "There is no sign of movement at the top.",
                "The repair will probably take two summers, and the quay will stay open meanwhile.",
            ],
        )
        for number in range(1, 25)
    ],
]
SENTENCES = [sentence for _, sentences in ARTICLE for sentence in sentences]
PARTS = [(role, " ".join(sentences)) for role, sentences in ARTICLE]
REFERENCE = "Doe, J. (2011). Walls may fall. Leeds."


def write_markdown(path):
    marks = {"heading": "## ", "item": "- ", "text": ""}
    parts = [marks[role] + text.replace("crack", "*crack*") for role, text in PARTS]
    path.write_text("\n\n".join([*parts, "## References", REFERENCE]), "utf-8")


def write_html(path):
    tags = {"heading": "h2", "item": "li", "text": "p"}
    body = "".join(f"<{tags[role]}>{escape(text)}</{tags[role]}>" for role, text in PARTS)
    path.write_text(f"<nav>Home</nav>{body}<h2>References</h2><p>{REFERENCE}", "utf-8")


def write_jats(path):
    forms = {
        "heading": "</sec><sec><title>{}</title>",
        "item": "<list><list-item><p>{}</p></list-item></list>",
        "text": "<p>{}</p>",
    }
    body = "".join(forms[role].format(escape(text)) for role, text in PARTS)
    back = f"<back><ref-list><title>References</title><ref>{REFERENCE}</ref></ref-list></back>"
    path.write_text(f"<article><body><sec>{body}</sec></body>{back}</article>", "utf-8")


def write_docx(path):
    import docx

    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Harbour Board, draft"
    styles = {"heading": "Heading 2", "item": "List Bullet", "text": None}
    for role, text in [*PARTS, ("heading", "References"), ("text", REFERENCE)]:
        document.add_paragraph(text, styles[role])
    document.save(path)


def new_pdf(**options):
    pdf = pytest.importorskip("fpdf").FPDF(**options)
    pdf.set_font("Times", size=11)
    return pdf


def write_pdf(path, columns=1, align="L"):
    """Write pages with a running header and page numbers."""
    pdf = new_pdf(format=(148, 210))

    def margins():
        with pdf.local_context(font_family="Times", font_style="", font_size_pt=9):
            pdf.text(10, 8, "Harbour Board, draft")
            pdf.text(70, 203, f"Page {pdf.page_no()}")

    pdf.header = margins
    pdf.set_top_margin(18)
    pdf.add_page()
    with pdf.text_columns(ncols=columns, gutter=7, text_align=align, line_height=1.2) as flow:
        for role, text in [*PARTS, ("heading", "References"), ("text", REFERENCE)]:
            pdf.set_font("Times", *(("B", 14) if role == "heading" else ("", 11)))
            bullet = "-" if role == "item" else ""
            with flow.paragraph(bottom_margin=2, indent=5 * len(bullet), bullet_string=bullet) as p:
                p.write(text)
    pdf.output(path)
