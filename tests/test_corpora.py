import hashlib
import zipfile

import pytest

from keras_uncertainty import KuzError
from keras_uncertainty.data import Corpus, Example, files, load_corpus, split_dev, treebank

XML = b'<A><sentence>It <cue type="speculation">may</cue>.</sentence></A>'


@pytest.fixture
def data_dir(tmp_path, monkeypatch):
    monkeypatch.setenv("KUZ_DATA_DIR", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.mark.parametrize(
    ("name", "split", "counts"),
    [
        ("bio", "train", (14541, 2620)),
        ("bio", "test", (5003, 790)),
        ("szeged", "train", (25582, 5099)),
        ("szeged", "test", (14641, 1697)),
        ("bioscope", "test", (600, 109)),
        ("wiki", "test", (9634, 2234)),
        ("sst2", "test", (1821, 909)),
    ],
)
def test_real_corpora_have_their_published_sizes(real_data, name, split, counts):
    examples = load_corpus(name, split).examples
    assert (len(examples), sum(example.label for example in examples)) == counts


def test_real_files_have_the_checksums_of_the_downloads(real_data):
    found = {}
    for name in ("bio", "szeged", "bioscope", "sst2"):
        found |= load_corpus(name).checksums | load_corpus(name, "test").checksums
    assert found == {name: sha256 for name, (_, sha256) in files.DOWNLOADS.items()}


def test_starter_is_bundled_with_its_cues():
    train, test = (load_corpus("starter", split).examples for split in ("train", "test"))
    assert len({example.text for example in [*train, *test]}) > 800
    assert not {e.doc for e in train} & {e.doc for e in test}
    assert all(bool(example.cues) == example.label for example in [*train, *test])
    assert any("in May" in example.text and not example.label for example in train)


def test_a_download_is_checked_and_kept(server, data_dir, monkeypatch):
    name = "task2_eval_rev.xml"
    monkeypatch.setitem(files.DOWNLOADS, name, (server.url, hashlib.sha256(XML).hexdigest()))
    with pytest.raises(KuzError, match="Check the network"):
        load_corpus("bio", "test")
    server.put(name, XML + b" ")
    with pytest.raises(KuzError, match="wrong checksum"):
        load_corpus("bio", "test")
    assert not data_dir.exists()

    server.put(name, XML)
    assert load_corpus("bio", "test").examples[0].cues == ((3, 6),)
    server.put(name, b"never asked for")
    assert load_corpus("bio", "test").examples[0].text == "It may."


def test_a_data_folder_that_cannot_be_written_is_named(server, data_dir, monkeypatch):
    monkeypatch.setitem(files.DOWNLOADS, "task2_eval_rev.xml", (server.url, ""))
    data_dir.write_text("a file")
    with pytest.raises(KuzError, match="Cannot write in"):
        load_corpus("bio", "test")


def test_wiki_says_where_to_get_it_and_loads_the_official_files(data_dir):
    with pytest.raises(KuzError, match=r"rgai\.inf\.u-szeged\.hu"):
        load_corpus("wiki")
    (data_dir / "wiki").mkdir(parents=True)
    official = '<A><sentence certainty="uncertain"><ccue>Some</ccue> say so.</sentence></A>'
    (data_dir / "wiki/task1_train_wikipedia_rev2.xml").write_text(official)
    assert load_corpus("wiki").examples[0].cues == ((0, 4),)


def test_treebank_phrases_leave_out_the_neutral(tmp_path):
    with zipfile.ZipFile(tmp_path / "trees.zip", "w") as archive:
        archive.writestr("trees/train.txt", "(1 (2 Not) (4 (2 so) (3 good)))\n(3 (3 good) (2 !))\n")
    counts = treebank.polar_phrases(tmp_path / "trees.zip")
    assert {(e.text, e.label): n for e, n in counts.items()} == {
        ("good", 1): 2,
        ("so good", 1): 1,
        ("not so good", 0): 1,
        ("good !", 1): 1,
    }


def test_dev_is_a_fifth_of_the_documents_and_shares_no_sentence(toy_corpus):
    repeated = [Example("Abstract", 0, (), e.doc) for e in toy_corpus.examples[:30:7]]
    core, dev = split_dev(Corpus([*toy_corpus.examples, *repeated]))
    assert len(dev) == 36
    assert not {e.doc for e in core} & {e.doc for e in dev}
    assert not {e.text for e in core} & {e.text for e in dev}


def test_one_document_is_split_by_sentence():
    core, dev = split_dev(Corpus([Example(str(n), n % 2, doc="only") for n in range(20)]))
    assert (len(core), len(dev), sum(e.label for e in dev)) == (16, 4, 2)


@pytest.mark.parametrize(
    ("labels", "message"), [([1] * 9, "only uncertain"), ([0, 1], "too small")]
)
def test_data_that_cannot_be_split_is_refused(labels, message):
    with pytest.raises(KuzError, match=message):
        split_dev(Corpus([Example(str(n), label) for n, label in enumerate(labels)]))
