"""`hf://owner/name`, through the Hub's own client, against a mock Hub on loopback."""

import hashlib
import json
import os
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote

import pytest
from huggingface_hub import constants

from keras_uncertainty import Detector, KuzError
from tests.conftest import kuz_process, some_quick

STORED = Path(__file__).parents[1] / "stored"
TAGGER = STORED / "2/export_numpy"
TEXTS = ["Ana may be Basque.", "It is not old."]


class MockHub(BaseHTTPRequestHandler):
    """Answers `/owner/name/resolve/revision/path`, with the headers that the Hub's client reads."""

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        hub = self.server.hub
        hub.requests.append(self.path)
        repository, _, rest = self.path.lstrip("/").partition("/resolve/")
        revision, _, file = map(unquote, rest.partition("/"))
        commit = hub.branches.get((repository, revision), revision)
        if repository == "ana/gated":
            return self.answer(403, {"X-Error-Code": "GatedRepo"})
        is_let_in = self.headers["Authorization"] == "Bearer right" or repository != "ana/private"
        if (repository, "main") not in hub.branches or not is_let_in:
            return self.answer(401, {"X-Error-Code": "RepoNotFound"})
        if commit not in hub.commits:
            return self.answer(404, {"X-Error-Code": "RevisionNotFound"})
        if (content := hub.commits[commit].get(file)) is None:
            return self.answer(404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
        hub.on_request()
        tag = hashlib.sha256(content).hexdigest()
        return self.answer(200, {"X-Repo-Commit": commit, "ETag": f'"{tag}"'}, content)

    def answer(self, status, headers, content=b""):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        return content

    def log_message(self, *_):
        """Keep the tests' output clean."""


@pytest.fixture
def hub(tmp_path, monkeypatch):
    def push(files, repository="ana/hedges", branch="main"):
        commit = f"{len(hub.commits):040x}"
        hub.commits[commit], hub.branches[repository, branch] = files, commit
        return commit

    hub = SimpleNamespace(branches={}, commits={}, requests=[], push=push, on_request=lambda: None)
    with ThreadingHTTPServer(("127.0.0.1", 0), MockHub) as server:
        server.hub, url = hub, f"http://127.0.0.1:{server.server_port}"
        # The variables are for other processes. This one has read its own already.
        variables = {"HF_ENDPOINT": url, "HF_HOME": tmp_path / "home", "HF_TOKEN": "wrong"}
        for name in [name for name in os.environ if name.startswith("HF_")]:
            monkeypatch.delenv(name)
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))
        for name, value in {
            "ENDPOINT": url,
            "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "home/hub"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_TELEMETRY": True,
        }.items():
            monkeypatch.setattr(constants, name, value)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield hub
        server.shutdown()


def files_of(folder, prefix="", **changes):
    """Return a model's files by name, with these fields of its manifest changed."""
    files = {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
    files["manifest.json"] = json.dumps(json.loads(files["manifest.json"]) | changes).encode()
    return {prefix + name: content for name, content in files.items()}


def fetched(hub):
    return {Path(path).name for path in hub.requests if "/resolve/" in path}


@pytest.mark.parametrize(
    "name",
    some_quick(
        ["2/export_numpy", "1/export_numpy", "2/cue_tagger", "2/export_tflite", "2/svm_cues"],
        "2/export_numpy",
        "1/export_numpy",
        "2/cue_tagger",
    ),
)
def test_a_model_loads_and_nothing_else_is_fetched(hub, name):
    files = files_of(STORED / name)
    hub.push(files | {"model.py": b"", "other.npz": b""})
    found = Detector.load("hf://ana/hedges").predict(TEXTS)
    assert found == Detector.load(STORED / name).predict(TEXTS)
    assert fetched(hub) == set(files)


def test_revisions_and_folders(hub):
    first = hub.push(files_of(TAGGER, threshold=0.1))
    hub.push(files_of(TAGGER, threshold=0.2) | files_of(TAGGER, "small/v1/", threshold=0.3))
    hub.push(files_of(TAGGER, "a/", threshold=0.4), branch="refs/pr/1")
    endings = [f"@{first}", "/", "/small/v1", "@refs%2Fpr%2F1/a"]
    thresholds = [Detector.load(f"hf://ana/hedges{ending}").threshold for ending in endings]
    assert thresholds == [0.1, 0.2, 0.3, 0.4]


def test_every_file_comes_from_one_commit_though_the_branch_moves(hub):
    hub.push(files_of(TAGGER))
    hub.on_request = lambda: hub.requests[1:] and hub.push(files_of(STORED / "1/export_numpy"))
    assert Detector.load("hf://ana/hedges").manifest == Detector.load(TAGGER).manifest


def test_the_cache_serves_offline(hub, monkeypatch):
    hub.push(files_of(TAGGER))
    before = Detector.load("hf://ana/hedges").predict(TEXTS)
    hub.requests.clear()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert Detector.load("hf://ana/hedges").predict(TEXTS) == before
    with pytest.raises(KuzError, match="the cache lacks it"):
        Detector.load("hf://ana/other")
    assert not hub.requests


def test_a_private_model_needs_the_token(hub, monkeypatch):
    hub.push(files_of(TAGGER), "ana/private")
    with pytest.raises(KuzError, match="HF_TOKEN"):
        Detector.load("hf://ana/private")
    monkeypatch.setenv("HF_TOKEN", "right")
    assert Detector.load("hf://ana/private").kinds == Detector.load(TAGGER).kinds


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("hf://hedges", "not a model's address"),
        ("hf://ana/hedges/../other", "not a model's address"),
        ("hf://ana/absent", "no such model"),
        ("hf://ana/gated", "is gated"),
        ("hf://ana/hedges@v9", "no such revision"),
        ("hf://ana/hedges/absent", r"has no manifest\.json"),
        ("hf://ana/hedges/partial", r"has no words\.npz"),
        ("hf://ana/hedges/changed", "wrong checksum"),
    ],
)
def test_a_mistake_is_one_line(hub, kuz, address, message):
    files = files_of(TAGGER, "partial/") | files_of(TAGGER, "changed/")
    del files["partial/words.npz"]
    hub.push(files | {"changed/words.npz": b"other"})
    with pytest.raises(KuzError, match=message):
        Detector.load(address)
    assert kuz("predict", "--model", address, "--text", "a", status=1).err.count("\n") == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": "savedmodel"}, "TensorFlow program"),
        ({"files": {"model.py": ""}}, "not a model's data file"),
        ({"files": {"model.keras/config.json": ""}}, "not a model's data file"),
        ({"files": {"../words.npz": ""}}, "damaged"),
    ],
)
def test_a_program_is_refused_before_it_is_fetched(hub, changes, message):
    hub.push(files_of(TAGGER, **changes))
    with pytest.raises(KuzError, match=message):
        Detector.load("hf://ana/hedges")
    assert fetched(hub) == {"manifest.json"}


def test_a_lambda_in_a_keras_file_never_runs(hub, tmp_path, monkeypatch):
    keras = pytest.importorskip("keras")
    monkeypatch.chdir(tmp_path)
    layer = keras.layers.Lambda(lambda ids: (open("ran", "w").close(), ids[:, :1])[1])  # noqa: PTH123
    keras.Sequential([keras.Input((None,)), layer]).save("model.keras")
    Path("ran").unlink()
    network = Path("model.keras").read_bytes()
    assert b"__lambda__" in zipfile.ZipFile(BytesIO(network)).read("config.json")
    hub.push(files_of(STORED / "1/cue_tagger") | {"model.keras": network})
    with pytest.raises(KuzError, match="Keras does not know"):
        Detector.load("hf://ana/hedges")
    try:
        keras.config.enable_unsafe_deserialization()
        with pytest.raises(KuzError, match="safe mode"):
            Detector.load("hf://ana/hedges")
    finally:
        keras.src.backend.common.global_state.set_global_attribute("safe_mode_saving", None)
    assert not Path("ran").exists()


def test_a_shared_model_is_saved_with_its_card_and_calibrated(hub, kuz, tmp_path):
    hub.push(files_of(Detector.load(TAGGER).save(tmp_path / "shared")) | {"README.md": b"Ana's"})
    copy = Detector.load("hf://ana/hedges").save(tmp_path / "copy")
    assert (copy / "README.md").read_text() == "Ana's"
    assert not any(path.is_symlink() for path in copy.iterdir())
    kuz("calibrate", "--model", "hf://ana/hedges", "--data", "starter", "--out", "fitted")
    assert Detector.load("fitted").manifest.training["calibrated_on"]["corpus"] == "starter"


def test_the_command_finds_the_hub_through_its_variables(hub, tmp_path):
    files = files_of(Detector.load(TAGGER).save(tmp_path / "shared"))
    del files["README.md"]
    hub.push(files)
    arguments = ("predict", "--text", TEXTS[0], "--model")
    found = kuz_process(*arguments, "hf://ana/hedges", cwd=tmp_path)
    assert (found.returncode, found.stderr) == (0, "")
    assert found.stdout == kuz_process(*arguments, TAGGER, cwd=tmp_path).stdout
