import pytest

from keras_uncertainty import KuzError
from keras_uncertainty.documents import pdf as pdf_reader
from tests.documents.article import new_pdf
from tests.documents.conftest import texts


def drawn(*pages):
    """Return a PDF of pages of (x, y, text) in points, and perhaps a font's size or name."""
    pdf = new_pdf(unit="pt")
    for lines in pages:
        pdf.add_page()
        for x, y, text, *font in lines:
            family = next((f for f in font if isinstance(f, str)), "Times")
            pdf.set_font(family, size=next((f for f in font if isinstance(f, int)), 11))
            pdf.text(x, y, text)
    return bytes(pdf.output())


def column(text, x=50, y=100):
    return [(x, y + 13 * index, line) for index, line in enumerate(text.split("\n"))]


def test_hyphens_go_unless_they_belong_to_the_word(read):
    lines = """The salt-water pump is pos-
sibly older than our own salt-
water tank, and than the well-
known pump of the old Anglo-
Dutch firm, in both its pre-
and post-war forms."""
    assert texts(read("a.pdf", drawn(column(lines)))) == [
        "The salt-water pump is possibly older than our own salt-water tank, and than the "
        "well-known pump of the old Anglo-Dutch firm, in both its pre- and post-war forms."
    ]


def test_columns_are_read_in_order_even_if_the_file_draws_them_row_by_row(read):
    left = "The east wall was built in the\nyear of the flood, and it may\n"
    left += "have cracked in the storm of"
    right = (
        "January, as the divers think.\nThe west wall is much newer\nand it has never moved at all."
    )
    rows = [line for pair in zip(column(left), column(right, 210), strict=True) for line in pair]
    assert texts(
        read("a.pdf", drawn([*rows, (50, 60, "The two walls of the old harbour", 18)]))
    ) == [
        "The two walls of the old harbour",
        "The east wall was built in the year of the flood, and it may have cracked in the storm of "
        "January, as the divers think.",
        "The west wall is much newer and it has never moved at all.",
    ]


def test_a_sentence_runs_on_past_a_footnote_and_a_page(read):
    first = column(
        "It is old. The east wall was built in the\nyear of the flood, and may have cracked"
    )
    second = column("in the storm of January. It stands.")
    found = read("a.pdf", drawn([*first, (50, 700, "A note.", 8), (300, 800, "1")], second))
    assert [(sentence.page, sentence.text[-11:]) for sentence in found] == [
        (1, "It is old."),
        (1, "of January."),
        (2, "It stands."),
        (1, "A note."),
    ]


def test_cells_stand_alone_and_code_is_left_out(read):
    cells = [(50, 130, "Part"), (200, 130, "State"), (50, 143, "Valve"), (200, 143, "May leak")]
    page = [(50, 100, "The parts are listed in the table below."), *cells]
    found = read("a.pdf", drawn([*page, (50, 170, "maybe = 1", "Courier")]))
    assert texts(found)[1:] == ["Part", "State", "Valve", "May leak"]


def test_headers_go_by_their_printed_numbers_but_a_tables_last_row_stays(read):
    pages = [
        [(50, 40, title), (500, 40, str(number)), *column("It is old.\nIt may fall.")]
        for number, title in enumerate(("Walls", "Pumps", "Valves"), 207)
    ]
    pages[0] += [(50, 200, "Tanks"), (200, 200, "3"), (50, 222, "Seals"), (200, 222, "1")]
    pages[0] += [(50, 160, "Contents . . . . . . . . 3")]
    assert set(texts(read("a.pdf", drawn(*pages)))) == {
        "It is old.",
        "It may fall.",
        "Tanks",
        "Seals",
    }


def test_short_pages_keep_their_text(read):
    pages = [column(f"Sample {number} may leak.\n \n \nIt is old.") for number in range(5)]
    assert len(read("a.pdf", drawn(*pages))) == 10


def test_a_page_without_text_gets_a_note_and_a_file_without_text_is_refused(read, caplog):
    assert [s.page for s in read("a.pdf", drawn([], column("It is.")))] == [2]
    assert "no text on 1 of its 2 pages" in caplog.text
    with pytest.raises(KuzError, match="without text, such as a scan"):
        read("a.pdf", drawn([]))


def test_a_password_is_named(read):
    pdf = new_pdf()
    pdf.add_page()
    pdf.set_encryption(owner_password="owner", user_password="reader")
    with pytest.raises(KuzError, match="a PDF with a password"):
        read("a.pdf", bytes(pdf.output()))


@pytest.mark.parametrize(
    ("limit", "message"),
    [("MAX_PAGES", "1 pages"), ("MAX_PAGE_CHARACTERS", "1 characters on page")],
)
def test_a_file_past_a_limit_is_refused(read, monkeypatch, limit, message):
    monkeypatch.setattr(pdf_reader, limit, 1)
    with pytest.raises(KuzError, match=f"more than {message}"):
        read("a.pdf", drawn(column("It is."), column("It was.")))
