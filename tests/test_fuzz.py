"""A short run of the fuzz target, and proof that its checks can fail."""

import pytest

pytest.importorskip("pyarrow")
pytest.importorskip("openpyxl")

from fuzz import checks
from fuzz.mutation import Case, make_case
from fuzz.samples import NAMES, SLOT, members, pack


@pytest.mark.parametrize("name", NAMES)
def test_each_sample_is_read(tmp_path, name):
    assert checks.check(Case(name, pack(members(name)), SLOT), tmp_path)


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.json", "corpus.xml"])
def test_a_reader_that_loses_a_record_is_caught(tmp_path, monkeypatch, name):
    read_blocks = checks.read_blocks

    def lossy(*arguments, **options):
        for block in read_blocks(*arguments, **options):
            yield block._replace(items=list(block.parse(block.items))[:-1], parse=iter)

    monkeypatch.setattr(checks, "read_blocks", lossy)
    with pytest.raises(AssertionError):
        checks.check(Case(name, pack(members(name))), tmp_path)


@pytest.mark.parametrize("seed", [43222, 249257])
def test_a_word_file_that_lacks_an_attribute_is_refused(tmp_path, seed):
    assert not checks.check(make_case(seed), tmp_path)


@pytest.mark.slow
def test_mutated_files_are_read_whole_or_refused(tmp_path):
    assert {checks.check(make_case(seed), tmp_path) for seed in range(1500)} == {True, False}
