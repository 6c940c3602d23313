"""The named corpora, and users' files as corpora."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from keras_uncertainty.data import treebank
from keras_uncertainty.data.catalogue import WIKI, XML_CORPORA, XmlCorpus
from keras_uncertainty.data.classes import HEDGE_LABELS
from keras_uncertainty.data.cue_types import CueTypes
from keras_uncertainty.data.example import Annotation, Example
from keras_uncertainty.data.files import corpus_folder, fetch
from keras_uncertainty.data.folders import folder_checksum, labelled_files
from keras_uncertainty.data.joining import join_examples, without_test_text
from keras_uncertainty.data.labelled import read_examples
from keras_uncertainty.data.records import ReadOptions
from keras_uncertainty.errors import KuzError, check_choice
from keras_uncertainty.spans import Cue

_SST2_CUES = 500


@dataclass(frozen=True)
class Corpus:
    """One split of a corpus.

    Attributes:
        examples: Its sentences.
        name: A named corpus's name, or a file's.
        labels: The name of each class, from class 0 on.
        metric: `"f1"` (of class 1), `"macro_f1"` or `"accuracy"`, by which epochs and thresholds
            are chosen. With more than two classes, `"f1"` becomes `"macro_f1"`.
        cues: A lexicon that comes with the training split, where its examples lack the spans.
        dev: An official dev split, where the corpus has one.
        checksums: The SHA-256 of each file that was read; of a folder, one for all its files.
        language: The code of its language, where the user gave one. A model remembers it.
    """

    examples: Sequence[Example] = field(repr=False)
    name: str = "examples"
    labels: tuple[str, ...] = HEDGE_LABELS
    metric: str = "f1"
    cues: Sequence[str] = field(default=(), repr=False)
    dev: Sequence[Example] = field(default=(), repr=False)
    checksums: dict[str, str] = field(default_factory=dict)
    language: str | None = None

    def __post_init__(self) -> None:
        if len(self.labels) > 2 and self.metric == "f1":
            object.__setattr__(self, "metric", "macro_f1")

    @cached_property
    def kinds(self) -> tuple[str, ...]:
        """The kinds of cue that any of its layers has."""
        layers = (layer for example in self.examples for layer in example.annotations)
        return tuple(dict.fromkeys(kind for layer in layers for kind in layer.kinds))

    @property
    def counted_kinds(self) -> tuple[str, ...]:
        """The kinds that make a label 1; empty where the data names none."""
        return self.examples[0].layers[0].kinds if self.examples else ()


#: A corpus's name, a labelled file or folder, or a `Corpus`.
Source = str | Path | Corpus
Data = Source | Sequence[Source]


def load_corpus(source: Data, split: str = "train", options: ReadOptions | None = None) -> Corpus:
    """Return the `"train"` or `"test"` split of a named corpus, or all of a file or folder.

    Given a list, return them as one corpus, in which a sentence has the layers of all that hold
    it. The first says which kinds count. The training split then has no sentence from the test
    split of any of the named ones.
    """
    check_choice("split", split, ("train", "test"))
    options = options or ReadOptions()
    cue_types = CueTypes(options.cue_types)
    sources = [source] if isinstance(source, str | os.PathLike | Corpus) else list(source)
    if not sources:
        raise KuzError("The list of corpora is empty. Give a name or a file.")
    corpora = [_load(each, split, options, cue_types) for each in sources]
    cue_types.check(" with ".join(corpus.name for corpus in corpora), split)
    corpus = _joined(corpora, sources, split)
    return replace(corpus, language=options.language) if options.language else corpus


def _load(source: Source, split: str, options: ReadOptions, cue_types: CueTypes) -> Corpus:
    if isinstance(source, Corpus):
        return source
    if _is_named(source):
        return CORPORA[str(source)](split)
    path = Path(source)
    if path.is_dir():
        files = labelled_files(path)
        examples, labels = read_examples(path, files, options, cue_types)
        name = path.resolve().name
        return Corpus(examples, name, labels, checksums={name: folder_checksum(files)})
    if not path.is_file():
        raise KuzError(
            f"No file or corpus named {source}. Give a file, a folder, or {', '.join(CORPORA)}."
        )
    examples, labels = read_examples(path, [path], options, cue_types)
    return Corpus(examples, path.name, labels, checksums=_checksums(path))


def _is_named(source: object) -> bool:
    return isinstance(source, str) and source in CORPORA


def _joined(corpora: list[Corpus], sources: list[Source], split: str) -> Corpus:
    first, *others = corpora
    if not others:
        return first
    if other := next((corpus for corpus in others if corpus.labels != first.labels), None):
        raise KuzError(
            f"{first.name} has the labels {' and '.join(first.labels)}, but {other.name} has "
            f"{' and '.join(other.labels)}. Train on corpora that have the same classes."
        )
    examples = join_examples(corpus.examples for corpus in corpora)
    if split == "train":
        tests = (load_corpus(source, "test") for source in sources if _is_named(source))
        examples = without_test_text(examples, (e for test in tests for e in test.examples))
    return replace(
        first,
        examples=examples,
        name="+".join(corpus.name for corpus in corpora),
        cues=(),
        checksums={name: sha for corpus in corpora for name, sha in corpus.checksums.items()},
    )


def _checksums(*paths: Path) -> dict[str, str]:
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}


def _starter(split: str) -> Corpus:
    """The bundled, model-written and model-labelled sentences. Every tenth topic is for testing."""
    corpus = load_corpus(Path(__file__).with_name("starter.jsonl"))
    held_out = list(dict.fromkeys(example.doc for example in corpus.examples))[::10]
    examples = [
        replace(example, annotations=(replace(example.layers[0], model_labelled=True),))
        for example in corpus.examples
        if (example.doc in held_out) == (split == "test")
    ]
    return replace(corpus, name="starter", examples=examples)


def _from_xml(name: str, description: XmlCorpus, split: str) -> Corpus:
    from keras_uncertainty.data.corpus_xml import read_xml_sentences

    for_test, examples = split == "test", []
    files = (*(description.test if for_test else description.train), *description.mixed)
    paths = [fetch(name, file) for file in files]
    for path in paths:
        is_test = description.mixed.get(path.name, lambda *_: for_test)
        for found in read_xml_sentences(path):
            if is_test(found.document, found.document_name) == for_test:
                label = int(found.label == "uncertain")
                layers = _layers(description.layers, label, found.cues)
                examples.append(Example.annotated(found.text, *layers, doc=found.doc(path)))
    return Corpus(examples, name, checksums=_checksums(*paths))


def _layers(
    layers: Sequence[tuple[str, ...]], label: int, cues: Sequence[Cue] | None
) -> Iterator[Annotation]:
    """Yield a sentence's layers. A cue without a kind gets the first kind of the first layer."""
    typed = [cue if cue.kind else replace(cue, kind=layers[0][0]) for cue in cues or ()]
    for index, kinds in enumerate(layers):
        own = tuple(cue for cue in typed if cue.kind in kinds)
        if index == 0:
            yield Annotation(kinds, label, (own or None) if label else ())
        else:
            yield Annotation(kinds, int(bool(own)), own)


def _wiki(split: str) -> Corpus:
    """The shared task's XML, or else the same sentences as JSON Lines beside a cue list."""
    folder = corpus_folder("wiki")
    [official], lines = WIKI.test if split == "test" else WIKI.train, folder / f"{split}.jsonl"
    if (folder / official).is_file():
        return _from_xml("wiki", WIKI, split)
    if not lines.is_file():
        raise KuzError(
            f"The wiki corpus is not in {folder}. Get {' and '.join(WIKI.train + WIKI.test)} from "
            "https://rgai.inf.u-szeged.hu/node/118 and put them there."
        )
    corpus, cues = load_corpus(lines), folder / "train_cues.txt"
    examples = [
        Example.annotated(e.text, *_layers(WIKI.layers, e.label, e.layers[0].cues), doc=e.doc)
        for e in corpus.examples
    ]
    corpus = replace(corpus, name="wiki", examples=examples)
    if split == "test" or not cues.is_file():
        return corpus
    checksums = corpus.checksums | _checksums(cues)
    return replace(corpus, cues=cues.read_text("utf-8").splitlines(), checksums=checksums)


def _sst2(split: str) -> Corpus:
    """Trains on the trees' distinct phrases, with the most frequent positive ones as cues."""
    corpus = Corpus([], "sst2", ("negative", "positive"), "accuracy")
    test = fetch("sst2", "stsa.binary.test")
    if split == "test":
        return replace(corpus, examples=treebank.read_sentences(test), checksums=_checksums(test))
    trees, dev = fetch("sst2", "trainDevTestTrees_PTB.zip"), fetch("sst2", "stsa.binary.dev")
    phrases = treebank.polar_phrases(trees)
    return replace(
        corpus,
        examples=_other_than(treebank.read_sentences(test), phrases),
        cues=[phrase.text for phrase, _ in phrases.most_common() if phrase.label][:_SST2_CUES],
        dev=treebank.read_sentences(dev),
        checksums=_checksums(trees, dev),
    )


def _sst5(split: str) -> Corpus:
    """The treebank's five grades. Trains on the distinct phrases, and tests on whole sentences."""
    trees = fetch("sst2", "trainDevTestTrees_PTB.zip")
    corpus = Corpus([], "sst5", treebank.GRADES, "accuracy", checksums=_checksums(trees))
    dev, test = (treebank.graded_sentences(trees, name) for name in ("dev", "test"))
    if split == "test":
        return replace(corpus, examples=test)
    phrases = _other_than([*dev, *test], treebank.graded_phrases(trees))
    return replace(corpus, examples=phrases, dev=dev)


def _other_than(held_out: Sequence[Example], phrases: Iterable[Example]) -> list[Example]:
    """Leave out the few training phrases that are a held-out sentence, such as "no. ."."""
    texts = {example.text for example in held_out}
    return [phrase for phrase in phrases if phrase.text not in texts]


CORPORA: dict[str, Callable[[str], Corpus]] = {
    "starter": _starter,
    **{name: partial(_from_xml, name, described) for name, described in XML_CORPORA.items()},
    "wiki": _wiki,
    "sst2": _sst2,
    "sst5": _sst5,
}
