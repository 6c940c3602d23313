"""Tiny transformer checkpoints with random weights, which need no download."""

import pytest

from keras_uncertainty.text.pieces import byte_names

WORD_PIECES = [
    *("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "it", "may", "be", "did", "##n", "'", "t", "s"),
    *("p", "##53", "##ing", "a", "##a", "##aa", "z", ".", "It", "May", "##be"),
]
MERGES = ["m a", "ma y", "Ġ may", "a a", "aa aa", "' t", "' s", "b e", "Ġ be", "i n", "in g", "5 3"]
BYTE_PIECES = [
    *("<s>", "<pad>", "</s>", "<unk>", "<mask>"),
    *byte_names(),
    *(merge.replace(" ", "") for merge in MERGES),
]


def save_checkpoint(family, folder):
    """Write a cased `"bert"` or a `"roberta"` checkpoint, and return its tokenizer and backbone."""
    hub = pytest.importorskip("keras_hub")
    pytest.importorskip("keras").utils.set_random_seed(0)
    if family == "bert":
        tokenizer, network = hub.models.BertTokenizer(WORD_PIECES), hub.models.BertBackbone
    else:
        ids = {piece: index for index, piece in enumerate(BYTE_PIECES)}
        tokenizer, network = hub.models.RobertaTokenizer(ids, MERGES), hub.models.RobertaBackbone
    backbone = network(tokenizer.vocabulary_size(), 1, 2, 8, 8, max_sequence_length=32)
    tokenizer.save_to_preset(str(folder))
    backbone.save_to_preset(str(folder))
    return tokenizer, backbone
