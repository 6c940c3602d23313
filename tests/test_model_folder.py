"""We replace only what we wrote, and a model's files are as they were written."""

import shutil
import signal
import subprocess
import time
from pathlib import Path
from unittest.mock import Mock

import pytest

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.atomic import write_text
from keras_uncertainty.zoo import train
from tests.conftest import KUZ

STORED = Path(__file__).with_name("stored")


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_another_programs_manifest_is_not_a_model(toy_corpus, tmp_path):
    (tmp_path / "manifest.json").write_text('{"name": "my app"}')
    with pytest.raises(KuzError, match="not a model folder"):
        train("svm_cues", toy_corpus, out=tmp_path, overwrite=True)
    assert (tmp_path / "manifest.json").read_text() == '{"name": "my app"}'


@pytest.mark.parametrize("version", ["1", "2"])
def test_a_users_files_beside_a_model_stay(toy_corpus, tmp_path, version):
    folder = shutil.copytree(STORED / version / "crf_cues", tmp_path / "m")
    (folder / "notes").mkdir()
    (folder / "hmm.json").write_text("mine")
    with pytest.raises(KuzError, match=r"hmm\.json is not the model's own"):
        train("hmm_cues", toy_corpus, out=folder, overwrite=True)
    assert Detector.load(folder).manifest.model == "crf_cues"
    train("svm_cues", toy_corpus, out=folder, overwrite=True)
    own = {"README.md", "manifest.json", "svm.json", "vocabulary.json"}
    assert {*names(folder)} == own | {"hmm.json", "notes"}


def test_a_replacement_that_is_cut_short_is_undone(toy_corpus, tmp_path, monkeypatch):
    folder = shutil.copytree(STORED / "2/crf_cues", tmp_path / "m")
    before, replace = names(folder), Path.replace

    def interrupted(source, target):
        if source.name == "manifest.json" and source.parent.name == "new":
            raise KeyboardInterrupt
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        train("svm_cues", toy_corpus, out=folder, overwrite=True)
    assert (names(folder), Detector.load(folder).manifest.model) == (before, "crf_cues")


def test_an_empty_folder_is_filled_and_not_replaced(toy_corpus, tmp_path):
    """A mount point cannot be renamed."""
    (tmp_path / "lost+found").mkdir()
    identity = tmp_path.stat().st_ino
    assert Detector.load(train("svm_cues", toy_corpus, out=tmp_path)).manifest.model == "svm_cues"
    assert tmp_path.stat().st_ino == identity


def test_a_destination_that_cannot_be_written_is_named_before_the_data_is_read(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "loop").symlink_to("loop")
    for out, message in (("file/m", "Cannot write in"), ("loop/m", "loop of symbolic links")):
        with pytest.raises(KuzError, match=message):
            train("svm_cues", "absent.csv", out=tmp_path / out)


def test_a_replaced_file_keeps_its_mode(tmp_path):
    (tmp_path / "a").touch(0o600)
    write_text(tmp_path / "a", "new")
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "file", ["export_tflite/model.tflite", "export_numpy/words.npz", "svm_cues/vocabulary.json"]
)
def test_one_changed_byte_is_named(tmp_path, file):
    path = shutil.copytree((STORED / "2" / file).parent, tmp_path / "m") / Path(file).name
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    with pytest.raises(KuzError, match=f"{path.name} is missing or damaged"):
        Detector.load(path.parent)


def test_swapped_arrays_of_format_1_are_named(tmp_path):
    folder = shutil.copytree(STORED / "1/export_numpy", tmp_path / "m")
    shutil.copy(STORED / "2/export_numpy/scope_words.npz", folder / "words.npz")
    with pytest.raises(KuzError, match="damaged"):
        Detector.load(folder)


def test_sigterm_leaves_nothing_behind(tmp_path):
    command = [*KUZ, "predict", "--lines", "--out", "out.jsonl"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as process:
        while process.poll() is None and not list(tmp_path.glob(".kuz-*/*")):
            time.sleep(0.02)
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM
        assert process.stderr.read() == b"Error: Terminated.\n"
    assert names(tmp_path) == []


def test_ctrl_c_in_predict_does_not_speak_of_training(kuz, monkeypatch):
    monkeypatch.setattr(Detector, "load", Mock(side_effect=KeyboardInterrupt))
    assert kuz("predict", "--text", "a", status=130).err.strip() == "Error: Interrupted."
