"""The NumPy format: a cue tagger as a table of words and a few matrices."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from keras_uncertainty.errors import KuzError
from keras_uncertainty.manifest import damaged

if TYPE_CHECKING:
    import keras

#: The table has a file to itself, so that models that share it have the same bytes there.
WORDS_FILE = "words.npz"
TAGGER_FILE = "tagger.npz"


@dataclass(frozen=True)
class TaggerArrays:
    """The weights of a `CueTagger` and its `CueVerdict`.

    Attributes:
        words: The tagger's input for each id, `(ids, members * units)`. It is stored as int8.
        kernels: One for each dilation, `(members, 3 * units, units)`, and then the head's.
        biases: One for each kernel.
        calibration: The scale and offset of the sentence's logit.
    """

    words: np.ndarray
    dilations: tuple[int, ...]
    kernels: tuple[np.ndarray, ...]
    biases: tuple[np.ndarray, ...]
    calibration: np.ndarray

    @classmethod
    def from_keras(cls, model: "keras.Model", ids: int) -> Self:
        """Take the weights of a model whose tagger's input depends on each word alone."""
        from keras_uncertainty.layers import CueTagger, CueVerdict

        tagger, verdict = (
            next((layer for layer in model.layers if type(layer) is kind), None)
            for kind in (CueTagger, CueVerdict)
        )
        words = tagger and word_table(model, tagger, ids)
        if tagger is None or verdict is None or words is None:
            raise KuzError(
                f"The NumPy format holds a cue_tagger, which {model.name} is not. "
                "Export it as savedmodel or tflite."
            )
        weights = tagger.get_weights()
        return cls(
            words,
            tagger.dilations,
            tuple(weights[::2]),
            tuple(weights[1::2]),
            verdict.get_weights()[0],
        )

    def to_keras(self, name: str, dropout: float = 0.0) -> "keras.Model":
        """Return the same function as a Keras model, with the table frozen."""
        import keras

        from keras_uncertainty.layers import CueTagger, CueVerdict

        members, _, outputs = self.kernels[-1].shape
        words = keras.layers.Embedding(
            *self.words.shape, "zeros", weights=self.words, mask_zero=True, trainable=False
        )
        tagger = CueTagger(
            self.dilations, members=members, domains=outputs // 3, dropout=dropout, name="tagger"
        )
        verdict = CueVerdict(dtype="float32", name="cues")
        ids = keras.Input((None,), dtype="int32", name="ids")
        model = keras.Model(ids, verdict(tagger(words(ids)))[0], name=name)
        tagger.set_weights(
            [w for pair in zip(self.kernels, self.biases, strict=True) for w in pair]
        )
        verdict.set_weights([self.calibration])
        return model

    def save(self, folder: Path) -> None:
        scales = np.abs(self.words).max(axis=1, keepdims=True).clip(1e-12) / 127
        codes = np.rint(self.words / scales).astype(np.int8)
        np.savez(folder / WORDS_FILE, codes=codes, scales=scales)
        arrays: dict = {"dilations": self.dilations, "calibration": self.calibration}
        for index, (kernel, bias) in enumerate(zip(self.kernels, self.biases, strict=True)):
            arrays |= {f"kernel_{index}": kernel, f"bias_{index}": bias}
        np.savez(folder / TAGGER_FILE, **arrays)

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / WORDS_FILE
        try:
            with np.load(path) as stored:
                words = stored["codes"] * stored["scales"]
            with np.load(path := folder / TAGGER_FILE) as stored:
                dilations = tuple(stored["dilations"].tolist())
                kernels, biases = (
                    tuple(stored[f"{kind}_{index}"] for index in range(len(dilations) + 1))
                    for kind in ("kernel", "bias")
                )
                return cls(words, dilations, kernels, biases, stored["calibration"])
        except Exception as error:  # NumPy and zipfile raise errors with no common base.
            raise damaged(path, error) from error


def word_table(model: "keras.Model", layer: "keras.Layer", ids: int) -> np.ndarray | None:
    """Return a layer's input for each word id, or `None` if it depends on the context too."""
    import keras

    front = keras.Model(model.input, keras.tree.flatten(layer.input)[0])
    words = np.arange(ids, dtype=np.int32)
    table = keras.ops.convert_to_numpy(front(words[:, None]))[:, 0]
    together = keras.ops.convert_to_numpy(front(words[None, 1:33]))[0]
    return table if np.allclose(together, table[1:33], atol=1e-4) else None
