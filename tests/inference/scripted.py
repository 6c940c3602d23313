"""A detector whose tags are written out, for testing what comes after the network."""

import numpy as np

from keras_uncertainty import Detector
from keras_uncertainty.inference.decoding import logit
from keras_uncertainty.inference.runner import Results, Runner
from keras_uncertainty.manifest import Manifest
from keras_uncertainty.outputs import Output
from keras_uncertainty.text import Tokenizer, Vocabulary

KINDS = ("possibility", "condition", "negation", "weasel", "hedge")


class ScriptedRunner(Runner):
    """Tags each word as `tags` says. A scope runs from its cue to the next punctuation."""

    def __init__(self, tags, continuing):
        self.tags, self.continuing = tags, continuing

    def run(self, texts, *, explain, kinds=()):
        sentences = [[word.lower() for word in Tokenizer(cased=True).split(t)] for t in texts]
        words = [word for sentence in sentences for word in sentence]
        bounds = np.cumsum([0, *map(len, sentences)])
        rows = [[self.tags.get(word, {}).get(kind, 0) for kind in KINDS] for word in words]
        inside = np.array(rows, np.float32).reshape(-1, len(KINDS))
        starts = np.ones_like(inside) * [[word not in self.continuing] for word in words]
        logits = [np.logaddexp.reduce(logit(part)) for part in np.split(inside, bounds[1:-1])]
        stops = np.array(sorted([*(i for i, word in enumerate(words) if word in ",."), *bounds]))
        return Results(
            {"kind_logit": np.array(logits)},
            np.zeros(len(texts), bool),
            {"kind_probability": inside, "kind_start": starts},
            bounds,
            lambda cues: (cues, stops[np.searchsorted(stops, cues, "right")] - 1),
        )


def scripted(tags, continuing=(), threshold=0.5):
    """Return a detector from each word's probabilities by kind, and the words that start no cue."""
    vocabulary = Vocabulary(["[PAD]", "[UNK]"], tokenizer=Tokenizer(cased=True))
    manifest = Manifest(
        format="numpy",
        model="scripted",
        threshold=threshold,
        outputs={"kind_logit": Output("sentence", KINDS), "scope_first": Output("token")},
        kinds=("possibility",),
        hidden_kinds=("hedge",),
        finds_cues=True,
        tokenizer={},
    )
    return Detector(ScriptedRunner(tags, continuing), manifest, vocabulary)
