import json
import re
import signal
import socket
import subprocess
import sys
import time

import pytest

from tests.server.conftest import PREDICT, TAGGER, Client, needs_the_extra

WITHOUT_KERAS = """
import sys
sys.modules.update(dict.fromkeys(["tensorflow", "keras", "sklearn", "scipy", "ai_edge_litert"]))
from keras_uncertainty.cli.main import main
sys.exit(main())
"""


def wait_until_refused(port):
    for _ in range(600):
        try:
            socket.create_connection(("127.0.0.1", port)).close()
        except ConnectionError:
            return
        time.sleep(0.05)
    pytest.fail("The server still takes connections.")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(
    "stop", [signal.SIGTERM, pytest.param(signal.SIGINT, marks=pytest.mark.slow)]
)
def test_it_serves_without_keras_and_finishes_what_is_in_flight(tmp_path, stop):
    needs_the_extra()
    (rules := tmp_path / "rules.csv").write_text("phrase,kind\naway,negation\n")
    flags = "--model", TAGGER, "--port", "0", "--kinds", "negation", "--rules", rules
    command = [sys.executable, "-c", WITHOUT_KERAS, "serve", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url, port = re.search(r"http://127\.0\.0\.1:(\d+)", server.stderr.readline()).group(
                0, 1
            )
            client = Client(url)
            [record] = client.ask("/v1/documents", {"text": "Bob was away."})["records"]
            assert [(cue["text"], cue["kind"]) for cue in record["cues"]] == [("away", "negation")]

            body = json.dumps({"inputs": ["Ana may be here.", "Bob was away."]}).encode()
            with client.connect() as connection:
                connection.putrequest("POST", PREDICT)
                connection.putheader("Content-Length", len(body))
                connection.endheaders(body[:10])
                client.ask("/health")  # By its answer, the server has read the first part too.
                server.send_signal(stop)
                wait_until_refused(int(port))
                connection.send(body[10:])
                assert json.load(connection.getresponse())["outputs"]["label"] == [0, 1]
            assert (server.wait(60), server.stderr.read()) == (0, "")
        finally:
            server.kill()


def test_a_port_that_is_taken_is_named(kuz):
    needs_the_extra()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        error = kuz("serve", "--model", TAGGER, "--port", port, status=1).err
    assert f"port {port}" in error and "another --host or --port" in error


def test_a_missing_extra_is_named(kuz, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastapi", None)
    assert "[serve]" in kuz("serve", status=1).err
