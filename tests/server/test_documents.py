import json
from pathlib import Path

import pytest

from tests.conftest import some_quick
from tests.documents import article
from tests.server.conftest import TAGGER
from tests.test_stored import assert_holds

TEXT = "Café 🤔 is here.\r\n\r\nAna may be\nhere. Bob isn’t here!"
WRITERS = {
    "a.txt": lambda path: path.write_bytes(TEXT.encode("utf-8-sig")),
    "a.MD": article.write_markdown,
    "a.html": article.write_html,
    "a.xml": article.write_jats,
    "a.docx": article.write_docx,
    "a.pdf": article.write_pdf,
}


def assert_are_the_commands(records, kuz, name):
    kuz("predict", name, "--model", TAGGER, "--out", "out.jsonl")
    expected = list(map(json.loads, Path("out.jsonl").read_bytes().splitlines()))
    assert any(record["cues"] for record in expected)
    assert list(map(list, records)) == list(map(list, expected))
    assert_holds(records, expected)


def test_text_gives_the_records_of_kuz_predict(client, kuz):
    Path("a.txt").write_bytes(TEXT.encode())
    records = client.ask("/v1/documents", {"text": TEXT, "source": "a.txt"})["records"]
    assert_are_the_commands(records, kuz, "a.txt")
    [cue] = records[1]["cues"]
    assert TEXT[cue["start"] : cue["end"]] == "may"
    assert client.ask("/v1/documents", {"text": " "}) == {"records": []}


@pytest.mark.parametrize("name", some_quick(WRITERS, "a.txt", "a.MD"))
def test_a_file_gives_the_records_of_kuz_predict(client, kuz, name):
    WRITERS[name](Path(name))
    records = client.ask(f"/v1/files/{name}", Path(name).read_bytes())["records"]
    assert_are_the_commands(records, kuz, name)


def test_another_encoding_has_to_be_named(client):
    body = "Café may be here.".encode("cp1252")
    message = client.refusal("/v1/files/a.txt", body)
    assert message.startswith("a.txt is not utf-8") and "?encoding=" in message
    [record] = client.ask("/v1/files/a.txt?encoding=cp1252", body)["records"]
    assert record["text"] == "Café may be here."


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("/v1/documents", b"It may rain.", 400, "not JSON"),
        ("/v1/documents", {"text": ["It may rain."]}, 400, 'Give the string "text"'),
        ("/v1/documents", {"text": "It is.", "kinds": "negation"}, 400, "no other field"),
        ("/v1/files/a.csv", b"text\nIt may rain.", 415, "End it in one of .txt"),
        ("/v1/files/a.pdf", b"It may rain.", 400, "a.pdf"),
        ("/v1/files/a.txt", b"%PDF-1.7\n", 400, "a.txt"),
        ("/v1/files/a.txt?encoding=nothing", b"It is.", 400, "No encoding is named"),
    ],
)
def test_a_wrong_document_is_named(client, path, body, status, message):
    refusal = client.refusal(path, body, status)
    assert message in refusal and "upload" not in refusal


def test_a_form_is_not_taken_for_its_file(client):
    form = "multipart/form-data; boundary=x"
    assert "--data-binary" in client.refusal("/v1/files/a.txt", b"--x", 415, content_type=form)
