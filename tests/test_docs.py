"""Runs the examples of the README and the docs, with the toy corpus in place of the real ones."""

import gzip
import io
import re
import shlex
import sys
from dataclasses import replace
from pathlib import Path

import click
import pytest

from keras_uncertainty.cli.main import kuz as commands
from keras_uncertainty.data import corpora
from keras_uncertainty.text import vectors
from keras_uncertainty.zoo.models import registry
from keras_uncertainty.zoo.training import recipes

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("exported_models/*/README.md")]
#: Pages that one reader goes through in order, so that each may use what the earlier ones made.
READINGS = [
    "guide",
    "../README kinds predicting python documents report evaluating explaining training "
    "models exports serving",
    "layers attention",
]
#: These take minutes, or need a download, a server or Java. Other tests run their like.
NOT_RUN = re.compile(r"kuz (tune|reproduce|audit|serve)|transformer|wiki-model|localhost|pyspark")


def examples(page):
    """Yield ("python", code) for each block of Python, and ("sh", line) for each kuz command."""
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
        if language == "python":
            yield language, code
        elif language == "sh":
            yield from (("sh", line) for line in re.findall(r"(?:^|[&|] )(kuz .*)", code, re.M))


def _part(corpus, split):
    return replace(corpus, examples=corpus.examples[:18] if split == "test" else corpus.examples)


@pytest.fixture
def users_files(kuz, toy_corpus, kinds_corpus, toy_vectors, monkeypatch):
    table = "text,label\n" + "".join(f"{e.text},{e.label}\n" for e in toy_corpus.examples)
    Path("labelled.csv").write_text(table, "utf-8")
    Path("held_out.csv").write_text(table, "utf-8")
    three = "".join(f"{e.text},{len(e.text) % 3}\n" for e in toy_corpus.examples)
    Path("three_classes.csv").write_text(f"text,label\n{three}", "utf-8")
    Path("claims.csv.gz").write_bytes(gzip.compress(table.encode()))
    Path("articles").mkdir()
    Path("articles/a.txt").write_text("It may rain. It is June.")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"It may rain.\n")))
    Path("my_cues.csv").write_text("phrase,kind\nborderline,possibility\n")
    for name in ("bio", "wiki", "szeged", "bioscope"):
        toy = replace(kinds_corpus if name in ("szeged", "bioscope") else toy_corpus, name=name)
        monkeypatch.setitem(corpora.CORPORA, name, lambda split, toy=toy: _part(toy, split))
    monkeypatch.setattr(vectors, "_minilm", lambda t: vectors.load_vectors(toy_vectors, [], t))
    monkeypatch.setattr(recipes, "default_epochs", lambda *_: 1)
    monkeypatch.setattr(registry, "_MODELS", dict(registry._MODELS))


@pytest.mark.slow
@pytest.mark.usefixtures("users_files", "exports")
@pytest.mark.parametrize("reading", READINGS, ids=["guide", "manual", "layers"])
def test_the_examples_run(kuz, reading):
    pages = (ROOT / "docs" / f"{name}.md" for name in reading.split())
    names = {}
    for language, code in dict.fromkeys(example for page in pages for example in examples(page)):
        if NOT_RUN.search(code):
            continue
        if language == "sh":
            arguments = shlex.split(code, comments=True)[1:]
            kuz(*arguments, *["--no-refit", "--overwrite"] * (arguments[0] == "train"))
        elif script := re.match(r"# (\w+\.py)\n", code):
            Path(script[1]).write_text(code)
        else:
            exec(code, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_example_parses_and_every_link_leads_somewhere(page):
    for language, code in examples(page):
        if language == "python":
            compile(code, page.name, "exec")
        else:
            _, name, *arguments = shlex.split(code, comments=True)
            commands.commands[name].make_context(name, arguments, click.Context(commands))
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
