"""Small offline data, and the real corpora where they are at hand."""

import gc
import json
import os
import socket
import subprocess
import sys
import threading
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import settings

from keras_uncertainty import Detector
from keras_uncertainty.cli.main import main
from keras_uncertainty.data import Annotation, Corpus, Example
from keras_uncertainty.text import Tokenizer, Vocabulary
from keras_uncertainty.zoo import train
from keras_uncertainty.zoo.presets.model_labels import parse_markup

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

CUES = ["may", "might", "probably"]


def pytest_collection_finish():
    """Collect garbage less often: making a TensorFlow graph sets the collector off many times."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """Fail a test that looks up any other host, before the look-up is made."""
    look_up = socket.getaddrinfo

    def guarded(host, *arguments, **options):
        if host not in ("127.0.0.1", "::1", "localhost"):
            pytest.fail(f"tried to reach {host}")
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


def some_quick(cases, *quick):
    """Return a test's parameters, of which all but these run only with the slow tests."""
    return [pytest.param(case, marks=() if case in quick else pytest.mark.slow) for case in cases]


def _toy_example(subject, verb, thing):
    text = f"{subject} {verb} {thing}."
    cue = verb.split()[0]
    start = len(subject) + 1
    spans = ((start, start + len(cue)),) if cue in CUES else ()
    return Example(text, int(bool(spans)), spans, doc=f"{subject} {thing}")


@pytest.fixture(scope="session")
def toy_corpus():
    """180 sentences, uncertain exactly where they hold one of `CUES`."""
    examples = [
        _toy_example(subject, verb, thing)
        for subject in ("Ana", "The old town", "It", "Our neighbour", "That word", "A café")
        for verb in ("may be", "might be", "probably is", "is", "will be", "really is")
        for thing in ("Basque", "very old", "closed on Sundays", "new", "far from the sea")
    ]
    return Corpus(examples, "toy")


def marked(line, *layers, doc=None):
    """Return the example for a line such as `It [{p may} leak].`, with these layers of kinds."""
    text, cues = parse_markup(line)
    layers = layers or (("possibility", "belief", "condition"), ("negation",))
    by_layer = [(kinds, tuple(cue for cue in cues if cue.kind in kinds)) for kinds in layers]
    annotations = (Annotation(kinds, int(bool(own)), own) for kinds, own in by_layer)
    return Example.annotated(text, *annotations, doc=doc)


@pytest.fixture(scope="session")
def kinds_corpus():
    """Toy sentences with kinds and scopes, in which only its capital tells "May" from "may"."""
    forms = (
        "{who} [{{p may}} be {what}]",
        "{who} [{{b thinks}} it is {what}]",
        "{who} [{{n isn't}} {what}]",
        "[{{c If}} {who} is {what}]",
        "{who} May be {what}",
        "{who} is {what}",
    )
    lines = [
        (form.format(who=who, what=what) + rest, f"{who} {what}")
        for who in ("Ana", "The old town", "It", "That word")
        for what in ("Basque", "very old", "new", "far from the sea")
        for form in forms
        for rest in (".", ", but it is closed.", ", but it is [{n not} closed].")
    ]
    return Corpus([marked(line, doc=doc) for line, doc in lines], "kinds")


@pytest.fixture(scope="session")
def kinds_tagger(kinds_corpus, toy_vectors, tmp_path_factory):
    """The folder of a small tagger that has learned `kinds_corpus`."""
    sizes = {"units": 12, "members": 2, "scope_units": 12, "scope_dilations": (1, 2)}
    quick = {"epochs": 8, "batch_size": 16, "learning_rate": 0.02, "word_dropout": 0.0}
    out = tmp_path_factory.mktemp("kinds")
    return train(
        "cue_tagger", kinds_corpus, out=out, vectors=toy_vectors, refit=False, **sizes | quick
    )


@pytest.fixture(scope="session")
def tagger_tflite(exports, kinds_tagger, tmp_path_factory):
    return exports.export_tflite(Detector.load(kinds_tagger), tmp_path_factory.mktemp("lite")).path


@pytest.fixture(scope="session")
def toy_vectors(toy_corpus, tmp_path_factory):
    """A GloVe file with a random 16-d vector for each toy word."""
    words = sorted({word for e in toy_corpus.examples for word in Tokenizer().split(e.text)})
    rows = np.random.default_rng(0).normal(size=(len(words), 16))
    path = tmp_path_factory.mktemp("vectors") / "toy.txt"
    lines = (f"{word} {' '.join(map(str, row))}\n" for word, row in zip(words, rows, strict=True))
    path.write_text("".join(lines))
    return path


@pytest.fixture(scope="session")
def toy_vocabulary(toy_corpus, toy_vectors):
    return Vocabulary.build([example.text for example in toy_corpus.examples], toy_vectors)


@pytest.fixture(scope="session")
def real_data():
    """The folder of the real corpora."""
    folder = Path(os.environ.get("KUZ_DATA_DIR", "absent"))
    if not all((folder / name).is_dir() for name in ("bio", "wiki", "sst2")):
        pytest.skip("needs the real corpora: set KUZ_DATA_DIR to a folder with bio, wiki and sst2")
    return folder


@pytest.fixture
def server(tmp_path_factory):
    """A web server on loopback, which serves what `put` gives it."""
    root = tmp_path_factory.mktemp("served")

    def put(name, content):
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_bytes(content)

    handler = partial(SimpleHTTPRequestHandler, directory=root)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{httpd.server_port}/", put=put)
        httpd.shutdown()


@pytest.fixture(scope="session")
def toy_file(toy_corpus, tmp_path_factory):
    """The toy corpus as JSON Lines."""
    fields = ("text", "label", "cues", "doc", "domain")
    records = ({name: getattr(e, name) for name in fields} for e in toy_corpus.examples)
    path = tmp_path_factory.mktemp("toy") / "toy.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.fixture(scope="session")
def offline_settings(toy_vocabulary, tmp_path_factory):
    """Returns what a zoo model needs in order to be built without a download."""

    @cache
    def settings(name):
        if name != "transformer":
            return {}
        hub, folder = pytest.importorskip("keras_hub"), str(tmp_path_factory.mktemp("bert"))
        pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "##s", *toy_vocabulary.words[2:]]
        pieces[pieces.index("sundays")] = "sunday"
        pytest.importorskip("keras").utils.set_random_seed(0)
        hub.models.BertTokenizer(pieces, lowercase=True).save_to_preset(folder)
        backbone = hub.models.BertBackbone(len(pieces), 1, 2, 16, 16, max_sequence_length=16)
        # The words stay frozen, so they must be large, or the trained positions drown them.
        backbone.token_embedding.set_weights(
            [np.random.default_rng(0).normal(size=(len(pieces), 16))]
        )
        backbone.save_to_preset(folder)
        return {"checkpoint": folder}

    return settings


@pytest.fixture(scope="session")
def exports():
    if pytest.importorskip("keras").backend.backend() != "tensorflow":
        pytest.skip("export runs on the TensorFlow back end")
    return pytest.importorskip("keras_uncertainty.export")


@pytest.fixture
def kuz(capsys, tmp_path, monkeypatch):
    """Run the command in this process, in an empty folder, and return what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        result = main([str(argument) for argument in arguments])
        captured = capsys.readouterr()
        assert result == status, captured.err
        return captured

    return run


KUZ = [sys.executable, "-m", "keras_uncertainty.cli"]


def kuz_process(*arguments, cwd, stdin="", **environment):
    env = {k: v for k, v in os.environ.items() if not k.startswith("TF_CPP")} | environment
    command = [*KUZ, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=env, input=stdin, capture_output=True, text=True)
