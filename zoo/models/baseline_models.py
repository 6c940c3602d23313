"""The non-neural rows of the paper's tables."""

from dataclasses import asdict
from typing import Any

from keras_uncertainty.baselines import CueCrf, CueHmm, CueSvm
from keras_uncertainty.zoo.models.registry import ZooModel, add_model

_ROWS: list[tuple[str, str, Any]] = [
    ("svm_cues", "SVM on a bag of cues (row 1).", CueSvm),
    ("hmm_cues", "Hidden Markov model of cues (Table 5).", CueHmm),
    ("crf_cues", "Conditional random field that tags cues (Table 5).", CueCrf),
]

for _name, _summary, _kind in _ROWS:
    add_model(ZooModel(_name, _summary, _kind, asdict(_kind()), lambda _: True, neural=False))
