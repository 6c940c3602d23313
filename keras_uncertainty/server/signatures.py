"""The signatures of `export/signatures.py`, computed by a `Detector` of any format."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from keras_uncertainty.inference import Detector, Prediction
from keras_uncertainty.inference.cues import cue_tags
from keras_uncertainty.inference.decoding import logit
from keras_uncertainty.inference.runner import Results
from keras_uncertainty.manifest import MANIFEST_FILE, NO_CALIBRATION, VOCABULARY_FILE
from keras_uncertainty.server import limits
from keras_uncertainty.text import MAX_TOKENS, Token

#: Named arrays with a row for each sentence. Those of strings have the type `object`.
Outputs = dict[str, np.ndarray]
DEFAULT_SIGNATURE = "serving_default"
#: The logit of a kind that a rule has found: a probability of 1 under any calibration.
_CERTAIN = 1e4


class Signatures:
    """Gives what a SavedModel of the detector would, with the detector's rules applied too.

    Attributes:
        by_name: Each signature's function, from one or more sentences to its outputs.
    """

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._description = _description(detector)
        self.by_name: dict[str, Callable[[list[str]], Outputs]] = {
            DEFAULT_SIGNATURE: self._predict,
            "explain": self._explain,
            "describe": self._describe,
        }
        if detector.manifest.finds_cues:
            self.by_name["cues"] = self._cues

    def _predict(self, texts: list[str]) -> Outputs:
        parts = self._detector._run(texts, explain=False)
        return _joined([self._verdicts(results, found) for _, results, found in parts])

    def _verdicts(self, results: Results, probabilities: np.ndarray) -> Outputs:
        if self._detector.manifest.is_multiclass:
            labels = probabilities.argmax(axis=1).astype(np.int32)
            return {
                "probability": probabilities.max(axis=1),
                "label": labels,
                "label_name": np.array(self._detector.labels, object)[labels],
                "probabilities": probabilities,
                "truncated": results.truncated,
            }
        return {
            "probability": probabilities,
            "label": (probabilities.astype(float) >= self._detector.threshold).astype(np.int32),
            "truncated": results.truncated,
        }

    def _describe(self, texts: list[str]) -> Outputs:
        if len(texts) > 1:
            raise limits.too_large("A request for describe", 1, "string", 'Send [""].')
        return {name: np.array([text], object) for name, text in self._description.items()}

    def _cues(self, texts: list[str]) -> Outputs:
        predictions = limits.predict_within_limits(self._detector, texts)
        rows = list(map(self._cues_in_order, predictions))
        counts = np.array(list(map(len, rows)), np.int32)
        cues = [cue for row in rows for cue, _ in row]
        fields = {
            "cue_kind": np.array([cue.kind or "" for cue in cues], object),
            "cue_probability": np.array([cue.probability for cue in cues], np.float32),
            "cue_is_counted": np.array([counted for row in rows for _, counted in row], bool),
            **_spans(cues, "cue_text", "cue"),
        }
        if self._detector.manifest.finds_scopes:
            fields |= _spans([cue.scope for cue in cues], "scope_text", "scope")
        return {
            "probability": np.array([found.probability for found in predictions], np.float32),
            "label": np.array([found.label for found in predictions], np.int32),
            "truncated": np.array([found.truncated for found in predictions], bool),
            "cue_count": counts,
            **_padded(fields, counts, max(counts.max(), 1)),
        }

    def _cues_in_order(self, found: Prediction) -> list[tuple[Any, bool]]:
        """Return a sentence's cues by place and then by kind, each with whether it counts."""
        kinds = [None, *self._detector.manifest.all_kinds]
        pairs = [(cue, True) for cue in found.cues or ()]
        pairs += [(cue, False) for cue in found.other_cues or ()]
        return sorted(pairs, key=lambda pair: (pair[0].start, kinds.index(pair[0].kind)))

    def _explain(self, texts: list[str]) -> Outputs:
        tokenizer = self._detector.vocabulary.tokenizer
        tokens = {text: tokenizer.tokenize(text)[:MAX_TOKENS] for text in texts}
        width = max(2, *map(len, tokens.values()))
        if len(texts) * width > limits.MAX_PADDED_TOKENS:
            unit = "tokens, once its sentences are padded to the longest"
            raise limits.too_large("A request for explain", limits.MAX_PADDED_TOKENS, unit)
        parts = []
        for part, results, probabilities in self._detector._run(texts, explain=True):
            outputs = {**results.sentences, **self._verdicts(results, probabilities)}
            if self._detector.rules and self._detector.kinds:
                outputs["kind_logit"] = self._logits_under_rules(part, results, probabilities)
            parts.append(outputs | self._by_token([tokens[t] for t in part], results, width))
        return _joined(parts)

    def _by_token(self, tokens: list[list[Token]], results: Results, width: int) -> Outputs:
        """Return `length`, and the token-level outputs padded to `width`."""
        manifest, fields = self._detector.manifest, dict(results.tokens)
        lengths = np.diff(results.bounds) if fields else np.array(list(map(len, tokens)))
        scored = [token for row, n in zip(tokens, lengths, strict=True) for token in row[:n]]
        spans = _spans(scored, "tokens", "token")
        fields |= spans if manifest.finds_cues else {"tokens": spans["tokens"]}
        if manifest.finds_cues:
            inside, starts = cue_tags(results)
            likeliest = np.where(self._detector._choice.counted, inside, -1).argmax(axis=1)
            at = np.arange(len(inside)), likeliest
            fields |= {"cue_probability": inside[at], "cue_start": starts[at]}
        if not manifest.all_kinds:  # Rules add these two to any tagger's results.
            fields = {
                k: v for k, v in fields.items() if k not in ("kind_probability", "kind_start")
            }
        if results.find_scopes:
            edges = np.stack(results.find_scopes(np.arange(len(scored))))
            first, last = (edges - results.bounds[:-1].repeat(lengths)).astype(np.int32)
            fields |= {"scope_first": first, "scope_last": last}
        return {"length": lengths.astype(np.int32), **_padded(fields, lengths, width)}

    def _logits_under_rules(
        self, texts: list[str], results: Results, probabilities: np.ndarray
    ) -> np.ndarray:
        """Return the `kind_logit` from which a client works out the probability that rules give."""
        detector, logits = self._detector, results.sentences["kind_logit"].copy()
        without_rules, _ = cue_tags(detector.runner.run(texts, explain=True, kinds=detector.kinds))
        tags, _ = cue_tags(results)
        changed = np.flatnonzero((tags != without_rules).any(axis=1))
        for sentence in np.unique(np.searchsorted(results.bounds, changed, side="right") - 1):
            own = tags[results.bounds[sentence] : results.bounds[sentence + 1]]
            is_certain = (own == 1).any(axis=0) & (probabilities[sentence] == 1)
            logits[sentence] = np.where(is_certain, _CERTAIN, np.logaddexp.reduce(logit(own)))
        return logits


def _description(detector: Detector) -> dict[str, str]:
    """Return the two files that tell a client how to read the other signatures."""
    manifest = replace(
        detector.manifest,
        kinds=detector.kinds,
        # The served probability is calibrated already. `kind_logit` is not.
        calibration=detector.manifest.calibration if detector.kinds else NO_CALIBRATION,
        labels=detector.labels,
        threshold=float(detector.threshold),
        files={},
    )
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        manifest.save(folder)
        detector.vocabulary.save(folder / VOCABULARY_FILE)
        files = {"manifest": MANIFEST_FILE, "vocabulary": VOCABULARY_FILE}
        return {name: (folder / file).read_text("utf-8") for name, file in files.items()}


def _spans(spans: Sequence[Any], text_name: str, prefix: str) -> Outputs:
    return {
        text_name: np.array([span.text for span in spans], object),
        f"{prefix}_start": np.array([span.start for span in spans], np.int32),
        f"{prefix}_end": np.array([span.end for span in spans], np.int32),
    }


def _padded(fields: Outputs, lengths: np.ndarray, width: int) -> Outputs:
    """Cut arrays in which the sentences lie end to end into rows, padded with 0 or ""."""
    is_real, padded = np.arange(width) < lengths[:, None], {}
    for name, values in fields.items():
        filler = "" if values.dtype == object else 0
        padded[name] = np.full((*is_real.shape, *values.shape[1:]), filler, values.dtype)
        padded[name][is_real] = values
    return padded


def _joined(parts: list[Outputs]) -> Outputs:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
