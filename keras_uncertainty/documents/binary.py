"""Naming the files that are not text, so that none is scored as if it were."""

import re
from pathlib import Path

from keras_uncertainty.errors import KuzError

#: The start of an old Office file, and of a new one that has a password.
OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
ZIP = b"PK\x03\x04"

_AS_DOCUMENT = "Save it as DOCX, PDF or plain text."
_UNPACK = "Unpack it, and give the folder."
_GIVE_TEXT = "Give a document, a table or plain text."

#: For the two containers that many formats share: what each suffix means, and the remedy.
_CONTAINERS = {
    OLD_OFFICE: {
        ".doc": ("an old Word file (.doc)", _AS_DOCUMENT),
        ".xls": ("an old Excel file (.xls)", "Save it as XLSX or CSV."),
        ".ppt": ("an old PowerPoint file", "Save it as PDF."),
        ".msg": ("an Outlook message", "Save it as HTML or plain text."),
        "": (
            "an Office file that has a password, or is in an old format",
            "Save it as DOCX or XLSX, without a password.",
        ),
    },
    ZIP: {
        ".docx": ("a Word file", "Read it with --input-format docx."),
        ".xlsx": ("an Excel workbook", "Read it as a table, with --input-format xlsx."),
        ".pptx": ("a PowerPoint file", "Save it as PDF."),
        ".odt": ("an OpenDocument text", _AS_DOCUMENT),
        ".ods": ("an OpenDocument spreadsheet", "Save it as XLSX or CSV."),
        ".odp": ("an OpenDocument presentation", "Save it as PDF."),
        ".epub": ("an EPUB book", _UNPACK),
        ".pages": ("a Pages document", _AS_DOCUMENT),
        ".zip": ("a zip archive", _UNPACK),
        "": ("a zip archive", "Unpack it; or if it is a Word or Excel file, name it as one."),
    },
}
_OCR = "Run OCR on it, and give the text."
#: How other formats start. Each pattern is one that no prose starts with.
_SIGNATURES = (
    (rb"%PDF-\d", "a PDF", "Name it .pdf, or use --input-format pdf."),
    (rb"\{\\rtf\d", "an RTF document", _AS_DOCUMENT),
    (rb"%!PS", "a PostScript file", "Convert it to PDF."),
    (rb"\x89PNG", "a PNG image", _OCR),
    (rb"\xff\xd8\xff", "a JPEG image", _OCR),
    (rb"GIF8[79]a.{0,8}[\x00-\x08\x80-\xff]", "a GIF image", _OCR),
    (rb"II\*\x00|MM\x00\*", "a TIFF image", _OCR),
    (rb"BM.{4}\x00{4}", "a BMP image", _OCR),
    (rb"RIFF.{4}WEBP", "a WebP image", _OCR),
    (
        rb"RIFF.{4}(?:WAVE|AVI )|ID3[\x02-\x04]|OggS\x00|fLaC\x00|\x00.{3}ftyp|\x1aE\xdf\xa3",
        "a sound, video or image file",
        _GIVE_TEXT,
    ),
    (rb"\x1f\x8b", "a gzip file", "End its name with .gz, or unpack it."),
    (
        rb"BZh\d1AY&SY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[\x00 ][0 ]",
        "a compressed file or an archive",
        _UNPACK,
    ),
    (rb"PAR1\x15", "a Parquet table", "Name it .parquet, or use --input-format parquet."),
    (rb"SQLite format 3\x00", "an SQLite database", "Export its table as CSV."),
    (rb"\x7fELF|MZ.\x00.\x00\x00\x00|\xcf\xfa\xed\xfe", "a program", _GIVE_TEXT),
)
_SIGNATURE = re.compile(b"|".join(b"(%b)" % row[0] for row in _SIGNATURES), re.DOTALL)


def refuse_binary(name: str | Path, head: bytes) -> None:
    """Refuse a file that is about to be read as text, if its name or first bytes say it is not.

    Args:
        head: The file's first bytes, after any gzip is undone. 512 are enough.
    """
    if found := _identify(str(name).lower().removesuffix(".gz"), head):
        source = "Standard input" if str(name) == "-" else name
        raise KuzError(f"{source} is {found[0]}. {found[1]}")


def _identify(name: str, head: bytes) -> tuple[str, str] | None:
    if name.endswith(".ann"):
        return "a file of brat annotations", "Give the .txt file beside it."
    for start, by_suffix in _CONTAINERS.items():
        if head.startswith(start):
            return by_suffix.get(Path(name).suffix, by_suffix[""])
    if (match := _SIGNATURE.match(head)) and match.lastindex:
        return _SIGNATURES[match.lastindex - 1][1:]
    # UTF-16 and UTF-32 text is full of NULs too, but never has eight in a row.
    if bytes(8) in head:
        return "a binary file of an unknown kind", _GIVE_TEXT
    return None
