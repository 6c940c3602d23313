"""A support vector machine on a bag of cues, after Georgescul 2010."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from keras_uncertainty.baselines.base import Baseline
from keras_uncertainty.data import Example
from keras_uncertainty.errors import KuzError
from keras_uncertainty.text import Tokenizer
from keras_uncertainty.text.lexicon import Lexicon

_FILE = "svm.json"
_CHUNK = 1024


@dataclass
class CueSvm(Baseline):
    """An RBF-kernel SVM on the counts of the cue phrases.

    The probability is the sigmoid of the decision value: it ranks, but is not calibrated. More
    than two classes get an SVM each, against the rest, and the softmax of their decision values.
    """

    format = "svm"
    c: float = 10.0
    gamma: float = 0.02
    classes: int = 2

    def fit(self, examples: Sequence[Example], cues: list[str], tokenizer: Tokenizer) -> Self:
        from sklearn.svm import SVC

        if not (self.c > 0 and self.gamma > 0):
            raise KuzError(f"c and gamma are {self.c} and {self.gamma}. Give more than 0.")
        self._lexicon = Lexicon(cues)
        counts = self._count([tokenizer.split(example.text) for example in examples])
        labels = np.array([example.label for example in examples])
        positives = range(self.classes) if self.classes > 2 else [1]
        svms = [SVC(C=self.c, gamma=self.gamma).fit(counts, labels == n) for n in positives]
        coefficients = np.zeros((len(examples), len(svms)))
        for column, svm in zip(coefficients.T, svms, strict=True):
            column[svm.support_] = svm.dual_coef_.toarray().ravel()
        support = np.flatnonzero(coefficients.any(axis=1))
        self._support, self._coefficients = counts[support], coefficients[support]
        self._intercepts = np.array([svm.intercept_[0] for svm in svms])
        return self

    def _count(self, sentences: list[list[str]]) -> Any:
        from sklearn.feature_extraction.text import CountVectorizer

        def phrases(words: list[str]) -> list[str]:
            return [" ".join(words[start:end]) for start, end in self._lexicon.matches(words)]

        counter = CountVectorizer(analyzer=phrases, vocabulary=self._lexicon.phrases, dtype=float)
        return counter.transform(sentences)

    def predict_proba(self, sentences: list[list[str]]) -> np.ndarray:
        from scipy.special import expit, softmax
        from sklearn.metrics.pairwise import rbf_kernel

        decisions = np.empty((len(sentences), len(self._intercepts)))
        for start in range(0, len(sentences), _CHUNK):
            counts = self._count(sentences[start : start + _CHUNK])
            kernel = rbf_kernel(counts, self._support, gamma=self.gamma)
            decisions[start : start + _CHUNK] = kernel @ self._coefficients + self._intercepts
        return softmax(decisions, axis=1) if self.classes > 2 else expit(decisions[:, 0])

    def save(self, folder: Path) -> None:
        stored = {
            "cues": self._lexicon.phrases,
            "support": [getattr(self._support, p).tolist() for p in ("data", "indices", "indptr")],
            "coefficients": self._coefficients.tolist(),
            "intercept": self._intercepts.tolist(),
        }
        (folder / _FILE).write_text(json.dumps(stored))

    def load(self, folder: Path) -> Self:
        from scipy.sparse import csr_matrix

        stored = json.loads((folder / _FILE).read_bytes())
        self._lexicon = Lexicon(stored["cues"])
        # Format 1 has one number where there is now a list, with an entry for each SVM.
        self._intercepts = np.atleast_1d(stored["intercept"])
        self._coefficients = np.reshape(stored["coefficients"], (-1, len(self._intercepts)))
        shape = len(self._coefficients), len(self._lexicon.phrases)
        self._support = csr_matrix(tuple(stored["support"]), shape)
        self._support.check_format()
        return self
