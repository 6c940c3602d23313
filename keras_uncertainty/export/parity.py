"""Compares an export, loaded back from its files, with the Keras model that it came from."""

import keras
import numpy as np
import tensorflow as tf

from keras_uncertainty.errors import KuzError
from keras_uncertainty.export.near_ties import has_near_tie
from keras_uncertainty.export.tracing import trace
from keras_uncertainty.inference import Detector
from keras_uncertainty.inference.runner import id_batch
from keras_uncertainty.text import MAX_TOKENS, Vocabulary

TOLERANCE = 1e-4
#: A sharp softmax magnifies rounding, so the weights get more room than the probability.
ATTENTION_TOLERANCE = 1e-3
#: The mean change in probability beyond which quantisation has broken a model.
QUANTIZED_TOLERANCE = 0.05
_MOST_NEAR_TIES = 0.1
#: Among random words many edges of a scope score alike, and rounding chooses between some.
_MOST_TIED_SCOPES = 0.02
_ODD_PROBES = ("", " \t\n", "“Café” -LRB-ﬁne-RRB- – MAY\u00adBE", "未知 \ue000")


def probe_sentences(vocabulary: Vocabulary) -> list[str]:
    """Return odd strings, and seeded random words at many lengths up to an over-long one."""
    random = np.random.default_rng(0)
    rows = [
        random.integers(1, len(vocabulary), length)
        for length in (*range(1, 58), 120, MAX_TOKENS, MAX_TOKENS + 1)
    ]
    words = ["", "\ue000", *vocabulary.words[2:]]
    return [*_ODD_PROBES, *(" ".join(words[index] for index in row) for row in rows)]


class Parity:
    """The Keras model's outputs for each probe on its own, which an export has to repeat."""

    def __init__(self, model: keras.Model, vocabulary: Vocabulary) -> None:
        self._model = model
        self._texts = probe_sentences(vocabulary)
        self._ids = [id_batch([vocabulary.ids(text)]) for text in self._texts]
        graph = trace(model, tf.TensorSpec((None, None), tf.int32))
        self._expected = [
            {name: output.numpy()[0] for name, output in graph(tf.constant(ids)).items()}
            for ids in self._ids
        ]
        if not all(np.isfinite(outputs["probability"]) for outputs in self._expected):
            raise KuzError(
                f"{model.name} gives NaN or infinity for some sentences. Check its weights, and "
                "that it copes with an empty sentence."
            )

    def check(self, export: Detector) -> tuple[float, int]:
        """Refuse an export that strays. Return its largest difference and its near ties."""
        alone = self._errors(export, [[text] for text in self._texts])
        self._judge(alone, "Try another format, or keep the convolution unfolded.")
        errors = np.maximum(alone, self._errors(export, [self._texts]))
        ties = self._judge(errors, "Padding changes its results: mask it in every layer.")
        self._check_kinds_and_scopes(export)
        return float(errors[~ties, 0].max()), int(ties.sum())

    def check_quantized(self, export: Detector) -> float:
        """Refuse a quantised export that is far off on average. Return its largest difference."""
        errors = self._errors(export, [self._texts])[:, 0]
        if not errors.mean() <= QUANTIZED_TOLERANCE:
            raise KuzError(
                f"Quantising moves the probabilities by {errors.mean():.2f} on average, so nothing "
                "was written. Export it with more bits."
            )
        return float(errors.max())

    def _check_kinds_and_scopes(self, export: Detector) -> None:
        """Compare the tags of the kinds that do not count too, and the scope at every token."""
        results = export.runner.run(self._texts, explain=True, kinds=export.kinds)
        starts, lengths = results.bounds[:-1], np.diff(results.bounds)

        def expected(name: str) -> np.ndarray:
            pairs = zip(self._expected, lengths, strict=True)
            return np.concatenate([outputs[name][:length] for outputs, length in pairs])

        wrong = [
            name
            for name in results.tokens.keys() & {"kind_probability", "kind_start"}
            if not np.abs(results.tokens[name] - expected(name)).max() <= ATTENTION_TOLERANCE
        ]
        if results.find_scopes:
            found = np.stack(results.find_scopes(np.arange(lengths.sum()))) - starts.repeat(lengths)
            differ = found != np.stack([expected("scope_first"), expected("scope_last")])
            wrong += ["scopes"] if differ.mean() > _MOST_TIED_SCOPES else []
        if wrong:
            raise KuzError(
                f"The export's {wrong[0]} and that of {self._model.name} differ, so nothing was "
                "written. Try another format."
            )

    def _errors(self, export: Detector, batches: list[list[str]]) -> np.ndarray:
        """Return each probe's error in probability and its largest at a token, `(probes, 2)`."""
        try:
            explanations = [found for batch in batches for found in export.explain(batch)]
        except Exception as error:  # The runtimes raise errors with no common base.
            raise KuzError(
                f"The export of {self._model.name} fails when it is run ({type(error).__name__}), "
                "so nothing was written. Try another format."
            ) from error
        errors = np.zeros((len(explanations), 2))
        for row, found, expected in zip(errors, explanations, self._expected, strict=True):
            name = "probabilities" if "probabilities" in expected else "probability"
            row[0] = np.abs(getattr(found.prediction, name) - expected[name]).max()
            for name in expected.keys() & {"attention", "cue_probability"}:
                values = np.array(getattr(found, name), float)
                row[1] = abs(values - expected[name][: len(found.tokens)]).max(initial=row[1])
        return np.nan_to_num(errors, nan=np.inf)

    def _judge(self, errors: np.ndarray, remedy: str) -> np.ndarray:
        """Return which probes stray, provided that they are few and near ties explain them."""
        strays = errors[:, 0] > TOLERANCE
        if errors[:, 1].max() > ATTENTION_TOLERANCE:
            output, error = "cue tags or attention weights", errors[:, 1].max()
        elif (
            np.isinf(errors).any()
            or strays.mean() > _MOST_NEAR_TIES
            or not all(has_near_tie(self._model, self._ids[i]) for i in np.flatnonzero(strays))
        ):
            output, error = "probabilities", errors[:, 0].max()
        else:
            return strays
        raise KuzError(
            f"The export's {output} differ from those of {self._model.name} by up to {error:.1e}, "
            f"so nothing was written. {remedy}"
        )
