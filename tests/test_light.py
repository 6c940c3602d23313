"""The light distribution's description, and what `kuz` says where a library is left out.

`.ci/wheels` installs both distributions for real.
"""

import runpy
import sys
from importlib import metadata
from pathlib import Path
from unittest.mock import patch

import pytest
from packaging.requirements import Requirement
from setuptools.config.setupcfg import read_configuration

from keras_uncertainty import Detector, KuzError, errors

ROOT = Path(__file__).parents[1]
LIGHT = "keras-uncertainty-zoo-lite"


@pytest.fixture(scope="module")
def light():
    """The arguments that lite/setup.py gives to setuptools."""
    with patch("setuptools.setup") as setup:
        runpy.run_path(str(ROOT / "lite/setup.py"))
    return setup.call_args.kwargs


@pytest.fixture
def without(monkeypatch):
    """Pretend that the light package is installed, and hide libraries and what imported them."""
    monkeypatch.setattr(metadata, "distributions", lambda name: [name] * (name == LIGHT))

    def hide(library, *importers):
        monkeypatch.setitem(sys.modules, library, None)
        for module in importers:
            monkeypatch.delitem(sys.modules, f"keras_uncertainty.{module}", raising=False)

    return hide


def test_the_light_package_has_no_heavy_library(light):
    lines = [*light["install_requires"], *(r for e in light["extras_require"].values() for r in e)]
    names = {Requirement(line).name for line in lines}
    assert not names & {"tensorflow", "keras", "gensim", "tf2onnx", "scikit-learn", "scipy"}
    assert light["name"] == LIGHT
    assert (ROOT / "lite/LICENSE").read_bytes() == (ROOT / "LICENSE").read_bytes()


def test_the_messages_and_the_docs_name_the_extras_that_there_are(light):
    assert {*light["extras_require"]} == errors._LIGHT_EXTRAS | {"all"}
    full = read_configuration(ROOT / "setup.cfg")["options"]["extras_require"]
    page = (ROOT / "docs/installing.md").read_text("utf-8")
    assert [extra for extra in (*full, *light["extras_require"]) if f"`{extra}`" not in page] == []


def test_the_requirements_file_is_the_light_package_with_two_extras(light):
    lines = (ROOT / "requirements-lite.txt").read_text().splitlines()
    extras = light["extras_require"]
    expected = {*light["install_requires"], *extras["documents"], *extras["tflite"]}
    assert {line for line in lines if not line.startswith("#")} == expected


def test_python_3_14_gets_no_gensim():
    lines = read_configuration(ROOT / "setup.cfg")["options"]["install_requires"]
    [marker] = (Requirement(line).marker for line in lines if line.startswith("gensim"))
    assert [marker.evaluate({"python_version": v}) for v in ("3.13", "3.14")] == [True, False]


@pytest.mark.parametrize(
    "command",
    [
        "train cue_tagger --data szeged",
        "tune cnn",
        "export --model fast --format tflite --out small",
        "audit --model fast --data bio",
        "reproduce",
    ],
)
def test_a_command_that_needs_the_full_package_says_so_at_once(kuz, without, command):
    without("keras")
    assert kuz(*command.split(), status=1).err == (
        f"Error: kuz {command.split()[0]} needs the full package, as keras is not installed. "
        f"Run `pip uninstall {LIGHT}`, then `pip install .` in your clone.\n"
    )
    assert not any(Path().iterdir())


def test_a_document_names_its_extra_and_can_be_skipped(kuz, without):
    without("lxml", "documents.html", "documents.tree")
    Path("in").mkdir()
    Path("in/a.html").write_text("<p>It may rain.</p>")
    Path("in/b.txt").write_text("It may snow.")
    with pytest.raises(KuzError, match=r"a\.html needs lxml.*'\./lite\[documents\]'"):
        Detector.load("fast").predict_file("in/a.html")
    out, err = kuz("predict", "in", "--skip-bad")
    assert "may snow" in out
    assert "a.html needs lxml" in err


def test_a_workbook_names_its_extra(kuz, without):
    without("python_calamine", "data.workbooks")
    pytest.importorskip("openpyxl").Workbook().save("claims.xlsx")
    assert "'./lite[documents]'" in kuz("predict", "claims.xlsx", status=1).err


@pytest.mark.parametrize(
    ("library", "model", "extra"),
    [
        ("huggingface_hub", "hf://ana/hedges", "hub"),
        ("ai_edge_litert.interpreter", ROOT / "tests/stored/1/export_tflite", "tflite"),
    ],
)
def test_a_model_names_its_extra(without, library, model, extra):
    without(library)
    with pytest.raises(KuzError, match=rf"'\./lite\[{extra}\]'"):
        Detector.load(model)


def test_an_extra_that_only_the_full_package_has(without):
    without("hmmlearn")
    with pytest.raises(KuzError, match=r"uninstall .* then `pip install '\.\[baselines\]'`"):
        errors.import_extra("hmmlearn", "baselines")


def test_a_baseline_without_its_library_is_not_called_damaged(without):
    without("scipy.sparse")
    with pytest.raises(KuzError, match=r"scipy.* is not installed"):
        Detector.load(ROOT / "tests/stored/1/svm_cues")
