"""The real server on a free loopback port, with the small models that tests/stored holds."""

import json
import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import pytest

from keras_uncertainty import Detector

STORED = Path(__file__).parents[1] / "stored"
#: It knows possibility, belief and negation, of which the first two count, and it finds scopes.
TAGGER = STORED / "2" / "export_numpy"
MODEL = "/v1/models/hedges"
PREDICT = f"{MODEL}:predict"
TEXTS = ["Ana may be here.", "", "Bob isn’t here, and Ana thinks so!", "It is -LRB-café-RRB- 🤔."]


class Client:
    def __init__(self, url):
        self.url = url

    def connect(self):
        return closing(HTTPConnection(self.url.removeprefix("http://"), timeout=60))

    def ask(self, path, body=None, status=200, **headers):
        """Return the JSON of the answer to a POST, or to a GET if there is no body."""
        body = json.dumps(body).encode() if isinstance(body, dict | list) else body
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        with self.connect() as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            answer = json.load(response)
        assert response.status == status, answer
        return answer

    def refusal(self, path, body=None, status=400, **headers):
        [(field, message)] = self.ask(path, body, status, **headers).items()
        assert field == "error" and "\n" not in message
        return message


def needs_the_extra():
    for module in ("fastapi_offline", "uvicorn"):
        pytest.importorskip(module)


@contextmanager
def serving(detector):
    needs_the_extra()
    from keras_uncertainty.server import create_app
    from keras_uncertainty.server.listening import listen, make_server, url_of

    server = make_server(create_app(detector))
    with listen("127.0.0.1", 0) as listener:
        client = Client(url_of(listener))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="session")
def tagger():
    return Detector.load(TAGGER)


@pytest.fixture(scope="session")
def client(tagger):
    with serving(tagger) as client:
        yield client


@pytest.fixture
def limits():
    needs_the_extra()
    return pytest.importorskip("keras_uncertainty.server.limits")
