"""The JSON file that describes a model folder or an export."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from keras_uncertainty.errors import KuzError
from keras_uncertainty.text import Tokenizer, Vocabulary

FORMAT_VERSION = 1
MANIFEST_FILE = "manifest.json"
VOCABULARY_FILE = "vocabulary.json"
KERAS_FILE = "model.keras"


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """What prediction needs besides weights and words, and how the model came about.

    Attributes:
        format: How the weights are stored, which decides the runner that loads them.
        model: The model's name.
        labels: The names of classes 0 and 1.
        threshold: The least probability that gives label 1.
        finds_cues: Whether the model tags the cues.
        settings: The model's settings.
        training: The recipe, corpus, data checksums, word vectors, seed and epochs.
        dev: Scores on the dev split, from before any refit.
        export: How an export was made.
        versions: The libraries that made it.
        tokenizer: The tokeniser's config.
    """

    format_version: int = FORMAT_VERSION
    format: str
    model: str
    labels: tuple[str, str] = ("certain", "uncertain")
    threshold: float = 0.5
    finds_cues: bool = False
    settings: dict[str, Any] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)
    dev: dict[str, Any] = field(default_factory=dict)
    export: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    tokenizer: dict[str, Any] = field(repr=False)

    def save(self, folder: Path) -> None:
        (folder / MANIFEST_FILE).write_text(json.dumps(asdict(self), indent=1), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read a folder's manifest, and say so if it is missing, damaged or of a newer format."""
        path = folder / MANIFEST_FILE
        if not path.is_file():
            if (folder / VOCABULARY_FILE).is_file():
                raise damaged(path, FileNotFoundError())
            raise KuzError(f"No model at {folder}. Give a folder that kuz train or export wrote.")
        try:
            fields = json.loads(path.read_bytes())
            if fields["format_version"] <= FORMAT_VERSION:
                negative, positive = map(str, fields["labels"])
                checked = {"labels": (negative, positive), "threshold": float(fields["threshold"])}
                return cls(**fields | checked)
        except (ValueError, KeyError, TypeError) as error:
            raise damaged(path, error) from error
        raise KuzError(
            f"{folder} has format version {fields['format_version']}, newer than this release "
            f"reads ({FORMAT_VERSION}). Upgrade keras-uncertainty-zoo."
        )

    def load_vocabulary(self, folder: Path) -> Vocabulary:
        """Read the vocabulary that lies beside this manifest."""
        path = folder / VOCABULARY_FILE
        try:
            return Vocabulary.load(path, Tokenizer.from_config(self.tokenizer))
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise damaged(path, error) from error


def check_threshold(threshold: float) -> None:
    if not 0 <= threshold <= 1:
        raise KuzError(f"The threshold is {threshold}. Give a probability, from 0 to 1.")


def damaged(path: Path, error: Exception) -> KuzError:
    """Return the error for a model's file that cannot be read."""
    return KuzError(
        f"{path} is missing or damaged ({type(error).__name__}). Copy or train the model again."
    )
