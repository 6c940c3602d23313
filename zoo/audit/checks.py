"""The audit's five measurements (Jain & Wallace 2019; Wiegreffe & Pinter 2019)."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import keras
import numpy as np
from scipy.stats import kendalltau

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.data import Corpus, Example, load_corpus, split_dev
from keras_uncertainty.data.corpora import CORPORA
from keras_uncertainty.evaluation import choose_threshold, score
from keras_uncertainty.evaluation.report import check_labels
from keras_uncertainty.manifest import check_two_classes
from keras_uncertainty.text import MAX_TOKENS, Tokenizer
from keras_uncertainty.text.lexicon import cue_flags
from keras_uncertainty.text.vocabulary import pad
from keras_uncertainty.zoo.audit import findings
from keras_uncertainty.zoo.audit.findings import Audit, Finding
from keras_uncertainty.zoo.audit.probe import Change, Probe
from keras_uncertainty.zoo.audit.rivals import ContextFree, jensen_shannon, train_adversary

log = logging.getLogger(__name__)

#: Sentences of each predicted class whose words are ranked.
_RANKED = 250
#: The most sentences that the rival models are trained on.
_TRAINED_ON = 15_000
#: Draws of random and of permuted weights, whose F1 is averaged.
_DRAWS = 3


@dataclass(frozen=True)
class _Sample:
    """Sentences, with what the audited model makes of them."""

    examples: list[Example]
    sentences: list[list[int]]
    labels: list[int]
    weights: list[np.ndarray]
    probabilities: np.ndarray


def audit(detector: Detector, data: str | Path | Corpus, *, seed: int = 0) -> Audit:
    """Test whether a model's attention explains its predictions.

    Args:
        detector: Loaded from a model folder, since an export cannot be taken apart.
        data: For a corpus's name, the rival models learn from its training split and all is
            measured on its test split. A file or a `Corpus` is split as for training.
    """
    if detector.keras_model is None:
        raise KuzError("An audit needs the Keras model. Give a neural model's folder.")
    check_two_classes(detector.manifest, "An audit", "See its weights with kuz explain.")
    probe, rng = Probe(detector.keras_model), np.random.default_rng(seed)
    corpus = data if isinstance(data, Corpus) else load_corpus(data)
    check_labels("the model", detector, corpus.labels)
    if isinstance(data, str) and data in CORPORA:
        taught, held_out = list(corpus.examples), list(load_corpus(corpus.name, "test").examples)
    else:
        taught, held_out = split_dev(corpus)
    taught = [taught[row] for row in rng.permutation(len(taught))[:_TRAINED_ON]]
    train, test = _sample(detector, probe, taught), _sample(detector, probe, held_out)
    keras.utils.set_random_seed(seed)

    checks = {
        "reliance": lambda: _reliance(probe, test, detector.threshold, rng),
        "importance": lambda: _importance(probe, test, detector.threshold, rng),
        "context_free": lambda: _context_free(probe, train, test, seed),
        "adversary": lambda: _adversary(probe, train, test, detector.threshold, seed),
        "cues": lambda: _cues(test, detector.vocabulary.tokenizer),
    }
    found = {}
    for number, (name, check) in enumerate(checks.items(), 1):
        log.info("Check %d of %d: %s.", number, len(checks), name.replace("_", "-"))
        found[name] = check()
    return Audit(detector.manifest.model, corpus.name, len(test.examples), found)


def _sample(detector: Detector, probe: Probe, examples: Sequence[Example]) -> _Sample:
    encoded = [(example, detector.vocabulary.ids(example.text)) for example in examples]
    kept = [(example, ids) for example, ids in encoded if 0 < len(ids) <= MAX_TOKENS]
    if len(kept) < len(encoded):
        log.info("Leaving out %d empty or over-long sentences.", len(encoded) - len(kept))
    examples, sentences = [example for example, _ in kept], [ids for _, ids in kept]
    labels = [example.label for example in examples]
    return _Sample(
        examples, sentences, labels, probe.attention(sentences), probe.probabilities(sentences)
    )


def _reliance(probe: Probe, test: _Sample, threshold: float, rng: np.random.Generator) -> Finding:
    def f1(change: Change, draws: int = 1) -> float:
        outputs = (probe.probabilities_under(change, test.sentences) for _ in range(draws))
        return float(np.mean([score(test.labels, p >= threshold).f1 for p in outputs]))

    # Each replacement keeps a head's total weight, which is not 1 under every distribution.
    def random(weights: np.ndarray) -> np.ndarray:
        shares = rng.dirichlet(np.ones(weights.shape[1]), len(weights))
        return shares * weights.sum(axis=1, keepdims=True)

    return findings.reliance(
        {
            "learned weights": score(test.labels, test.probabilities >= threshold).f1,
            "uniform": f1(lambda weights: weights.mean(axis=1, keepdims=True)),
            "random": f1(random, _DRAWS),
            "permuted": f1(lambda weights: rng.permuted(weights, axis=1), _DRAWS),
        }
    )


def _importance(probe: Probe, test: _Sample, threshold: float, rng: np.random.Generator) -> Finding:
    flagged = test.probabilities >= threshold
    classes = np.flatnonzero(flagged), np.flatnonzero(~flagged)
    rows = [row for members in classes for row in rng.permutation(members)[:_RANKED]]
    sentences, weights = [test.sentences[row] for row in rows], [test.weights[row] for row in rows]
    gradient = probe.gradient_importance(sentences)
    leave_one_out = probe.leave_one_out_importance(sentences)
    pairs = {
        "attention and gradient": (weights, gradient),
        "attention and leave-one-out": (weights, leave_one_out),
        "gradient and leave-one-out": (gradient, leave_one_out),
    }
    taus = {
        name: [
            kendalltau(a, b).statistic
            for a, b in zip(*pair, strict=True)
            if np.ptp(a) and np.ptp(b)
        ]
        for name, pair in pairs.items()
    }
    means = {name: float(np.mean(values)) for name, values in taus.items() if values}
    return findings.importance(means, len(rows))


def _context_free(probe: Probe, train: _Sample, test: _Sample, seed: int) -> Finding:
    def f1(train_weights: list[np.ndarray], test_weights: list[np.ndarray]) -> float:
        rival = ContextFree(probe)
        rival.fit(train.sentences, train_weights, train.labels, seed)
        seen = rival.probabilities(train.sentences, train_weights)
        threshold, _ = choose_threshold(train.labels, seen)
        return score(test.labels, rival.probabilities(test.sentences, test_weights) >= threshold).f1

    uniform = [[np.full(len(s), 1 / len(s)) for s in part.sentences] for part in (train, test)]
    return findings.context_free(f1(train.weights, test.weights), f1(*uniform))


def _adversary(probe: Probe, train: _Sample, test: _Sample, threshold: float, seed: int) -> Finding:
    rival = train_adversary(probe, train.sentences, train.weights, seed)
    probabilities, flagged = rival.probabilities(test.sentences), test.probabilities >= threshold
    pair = (pad(w, dtype=np.float32) for w in (test.weights, rival.attention(test.sentences)))
    divergence = keras.ops.convert_to_numpy(jensen_shannon(*map(keras.ops.convert_to_tensor, pair)))
    return findings.adversary(
        {
            "F1 against the model's labels": score(flagged, probabilities >= threshold).f1,
            "mean change in probability": float(np.abs(probabilities - test.probabilities).mean()),
            "divergence of attention": float(divergence[flagged].sum() / max(flagged.sum(), 1)),
        }
    )


def _cues(test: _Sample, tokenizer: Tokenizer) -> Finding:
    marked = [
        (np.array(cue_flags(example, tokenizer)), weights)
        for example, weights in zip(test.examples, test.weights, strict=True)
        if example.cues
    ]
    values = {
        "heaviest word in a cue": [flags[w.argmax()] for flags, w in marked],
        "weight on cues": [w[flags].sum() / max(w.sum(), 1e-9) for flags, w in marked],
        "uniform weight on cues": [flags.mean() for flags, _ in marked],
    }
    return findings.cues({k: float(np.mean(v)) for k, v in values.items() if v}, len(marked))
