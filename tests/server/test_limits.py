import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from keras_uncertainty import Detector, KuzError
from tests.server.conftest import MODEL, PREDICT, TAGGER, serving

ONE = {"instances": ["Ana may be here."]}


@pytest.mark.parametrize(
    ("path", "body", "message"),
    [
        (PREDICT, {"instances": ["a"] * 10_001}, "10,000 sentences"),
        (PREDICT, {"instances": ["a" * 100_001]}, "100,000 characters"),
        (PREDICT, {"instances": ["a" * 100_000] * 10 + ["a"]}, "1,000,000 characters"),
        (PREDICT, {"signature_name": "explain", "inputs": ["a " * 1001] + [""] * 99}, "padded"),
        (PREDICT, {"signature_name": "describe", "inputs": ["", ""]}, "1 string"),
        (PREDICT, {"signature_name": "cues", "inputs": ["Ana may be here " * 101]}, "100 cues"),
        ("/v1/documents", {"text": "Ana may be here " * 101}, "100 cues"),
        ("/v1/documents", {"text": " " * 1_000_001}, "1,000,000 characters"),
        ("/v1/documents", {"text": "a\n\n" * 10_001}, "10,000 sentences"),
        ("/v1/documents", {"text": "a" * 100_001}, "100,000 characters"),
        ("/v1/documents", {"text": "a", "source": "a" * 1_001}, "1,000 characters"),
        ("/v1/files/a.txt", b"a" * 100_001, "100,000 characters"),
        ("/v1/files/a.txt", (b"a" * 99_000 + b"\n\n") * 11, "1,000,000 characters"),
        ("/v1/files/a.txt", b" " * 10_000_001, "10,000,000 bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_request_past_a_limit_is_refused(client, path, body, message):
    assert message in client.refusal(path, body, 413)


def test_a_request_at_the_limits_is_answered(client):
    texts = ["a" * 100_000] + ["Ana may be here.".ljust(90)] * 9_999
    assert client.ask(PREDICT, {"inputs": texts})["outputs"]["label"] == [0] + [1] * 9_999


def test_a_detector_passes_the_limit_on(client):
    with pytest.raises(KuzError, match=r"413 \(A sentence has more than 100,000 .*\)\.$"):
        Detector.load(client.url + MODEL).predict(["a" * 100_001])


def announce(connection, size):
    connection.putrequest("POST", PREDICT)
    connection.putheader("Content-Length", size)
    connection.endheaders()


def test_a_large_body_is_refused_before_it_is_sent(client):
    with client.connect() as connection:
        announce(connection, 10**12)
        assert connection.getresponse().status == 413


def test_a_body_of_unstated_length_is_counted(client, limits, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BODY_BYTES", 100)
    assert "100 bytes" in client.refusal(PREDICT, iter([b" " * 60] * 2), 413)


def test_a_body_that_never_comes_is_given_up(client, limits, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BODY_SECONDS", 0.01)
    with client.connect() as connection:
        announce(connection, 10)
        response = connection.getresponse()
        assert response.status == 408 and "did not arrive" in json.load(response)["error"]


def test_another_sites_page_is_refused(client):
    assert "another site" in client.refusal(PREDICT, ONE, 403, sec_fetch_site="cross-site")


def test_a_busy_server_says_so_and_stays_healthy(limits, monkeypatch):
    detector, started, go_on = Detector.load(TAGGER), threading.Event(), threading.Event()
    run = detector.runner.run

    def held_up(*arguments, **options):
        started.set()
        go_on.wait(60)
        return run(*arguments, **options)

    monkeypatch.setattr(limits, "MAX_REQUESTS", 1)
    with serving(detector) as client, ThreadPoolExecutor(1) as pool:
        monkeypatch.setattr(detector.runner, "run", held_up)
        first = pool.submit(client.ask, PREDICT, ONE)
        try:
            assert started.wait(60)
            assert "busy" in client.refusal(PREDICT, ONE, 503)
            assert client.ask("/health") == {"status": "ok"}
        finally:
            go_on.set()
        assert first.result() == client.ask(PREDICT, ONE)


def test_a_failure_of_the_model_fails_its_requests_alone(client, tagger, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(tagger.runner, "run", lambda *_, **__: 1 / 0)
        assert client.refusal(PREDICT, ONE, 500) == "The server failed. Read its log."
    assert client.ask(PREDICT, ONE)["predictions"][0]["label"] == 1
