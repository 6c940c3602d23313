"""The dev split."""

import zlib
from collections import Counter
from collections.abc import Sequence

from keras_uncertainty.data.corpora import Corpus
from keras_uncertainty.data.example import Example
from keras_uncertainty.data.joining import sentence_key
from keras_uncertainty.errors import KuzError

_PARTS = 5
_DEV_PART = _PARTS // 2
#: With fewer documents than this, chance could give dev far more or less than its share.
_ENOUGH_DOCUMENTS = 200


def split_dev(corpus: Corpus) -> tuple[list[Example], list[Example]]:
    """Return the core and dev parts of a training split. No seed changes them.

    Dev is the corpus's official one, or else a fifth of the documents, less any sentence that
    also occurs in the core. In a large corpus a document's name alone decides its side, so that
    added data moves nothing. A small one is balanced by class and size instead, and one with too
    few documents is split by sentence. Where people labelled some sentences and a model others,
    the model's all go to the core.
    """
    examples = corpus.examples
    sizes = Counter(example.label for example in examples)
    if strange := sizes.keys() - range(len(corpus.labels)):
        raise KuzError(
            f"{corpus.name} has the label {strange.pop()!r}, but {len(corpus.labels)} classes. "
            "Give the Corpus the name of each class, as its `labels`."
        )
    if len(sizes) < 2:
        only = f"only {corpus.labels[next(iter(sizes))]}" if sizes else "no"
        classes = "both classes" if len(corpus.labels) == 2 else "every class"
        raise KuzError(f"{corpus.name} has {only} sentences. Training needs {classes}.")
    if corpus.dev:
        return list(examples), list(corpus.dev)
    eligible = [example for example in examples if example.by_people] or examples
    by_sentence = [sentence_key(example.text) for example in eligible]
    by_document = [e.doc or key for e, key in zip(eligible, by_sentence, strict=True)]
    attempts = [(_balanced_fifth, by_document), (_balanced_fifth, by_sentence)]
    if len({*by_document}) >= _ENOUGH_DOCUMENTS:
        attempts.insert(0, (_fifth_by_name, by_document))
    for choose, groups in attempts:
        chosen = choose(eligible, groups)
        held = {id(e) for e, group in zip(eligible, groups, strict=True) if group in chosen}
        core = [example for example in examples if id(example) not in held]
        seen = {sentence_key(example.text) for example in core}
        dev = [example for example in examples if sentence_key(example.text) not in seen]
        if len({e.label for e in core}) == len({e.label for e in dev}) == len(corpus.labels):
            return core, dev
    fewest, rarest = min((sizes[label], name) for label, name in enumerate(corpus.labels))
    raise KuzError(
        f"{corpus.name} is too small for a dev split: the class {rarest!r} has {fewest:,} of its "
        f"sentences. Give at least {_PARTS} different sentences of each class."
    )


def _fifth_by_name(examples: Sequence[Example], groups: Sequence[str]) -> set[str]:
    names = ((group, group.encode(errors="replace")) for group in groups)
    return {group for group, name in names if zlib.crc32(name) % _PARTS == _DEV_PART}


def _balanced_fifth(examples: Sequence[Example], groups: Sequence[str]) -> set[str]:
    labels: dict[str, list[int]] = {}
    for example, group in zip(examples, groups, strict=True):
        labels.setdefault(group, []).append(example.label)

    # Every fifth in this order gives dev its share of each class, and of long documents.
    def order(group: str) -> tuple[int, int, int]:
        return max(labels[group]), len(labels[group]), zlib.crc32(ascii(group).encode())

    return set(sorted(labels, key=order)[_DEV_PART::_PARTS])
