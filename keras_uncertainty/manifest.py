"""The JSON file that describes a model folder or an export."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from keras_uncertainty.errors import KuzError
from keras_uncertainty.outputs import CUES_WITHOUT_KINDS, PROBABILITY, Output
from keras_uncertainty.text import Tokenizer, Vocabulary

FORMAT_VERSION = 2
MANIFEST_FILE = "manifest.json"
VOCABULARY_FILE = "vocabulary.json"
KERAS_FILE = "model.keras"
CARD_FILE = "README.md"
NO_CALIBRATION = (1.0, 0.0)


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """What prediction needs besides weights and words, and how the model came about.

    Attributes:
        format: How the weights are stored, which decides the runner that loads them.
        model: The model's name.
        labels: The name of each class, from class 0 on.
        threshold: The least probability that gives label 1. With more than two classes it is
            unused, as the label is the likeliest class.
        calibration: The scale and offset for the sentence's logit. That logit comes from the
            output `kind_logit` where there is one, and otherwise from the output `probability`.
        outputs: What the model gives, by name.
        kinds: The kinds of cue that count, unless the user chooses others.
        hidden_kinds: The kinds that are reported only when they count, as they repeat others.
        finds_cues: Whether the model tags the cues.
        settings: The model's settings.
        training: The recipe, corpus, data checksums, word vectors, seed and epochs.
        dev: Scores on the dev split, from before any refit.
        export: How an export was made.
        versions: The libraries that made it.
        files: The SHA-256 of each other file that the model needs.
        card: The SHA-256 of the card that was made for it. The user may edit or delete the card.
        tokenizer: The tokeniser's config.
    """

    format_version: int = FORMAT_VERSION
    format: str
    model: str
    labels: tuple[str, ...] = ("certain", "uncertain")
    threshold: float = 0.5
    calibration: tuple[float, float] = NO_CALIBRATION
    outputs: dict[str, Output] = field(default_factory=PROBABILITY.copy)
    kinds: tuple[str, ...] = ()
    hidden_kinds: tuple[str, ...] = ()
    finds_cues: bool = False
    settings: dict[str, Any] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)
    dev: dict[str, Any] = field(default_factory=dict)
    export: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict, repr=False, compare=False)
    card: str = field(default="", repr=False, compare=False)
    tokenizer: dict[str, Any] = field(repr=False)

    @property
    def all_kinds(self) -> tuple[str, ...]:
        """The kinds of cue that the model tags, in the order of its outputs."""
        return self.outputs["kind_logit"].labels if "kind_logit" in self.outputs else ()

    @property
    def is_multiclass(self) -> bool:
        """Whether it has more than two classes."""
        return len(self.labels) > 2

    @property
    def finds_scopes(self) -> bool:
        return "scope_first" in self.outputs

    def save(self, folder: Path) -> None:
        outputs = {name: output._asdict() for name, output in self.outputs.items()}
        fields = asdict(self) | {"format_version": FORMAT_VERSION, "outputs": outputs}
        (folder / MANIFEST_FILE).write_text(json.dumps(fields, indent=1), encoding="utf-8")

    def with_files(self, folder: Path) -> Self:
        """Return a copy that claims every file of a folder that has just been written."""
        paths = sorted(path for path in folder.rglob("*") if path.is_file())
        files = {path.relative_to(folder).as_posix(): _sha256(path) for path in paths}
        files.pop(MANIFEST_FILE, None)
        files.pop(CARD_FILE, None)
        return replace(self, files=files)

    def has_unedited_card(self, folder: Path) -> bool:
        path = folder / CARD_FILE
        return path.is_file() and _sha256(path) == self.card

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
                return cls(**fields)._checked()
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise damaged(path, error) from error
        raise KuzError(
            f"{folder} has format version {fields['format_version']}, newer than this release "
            f"reads ({FORMAT_VERSION}). Upgrade keras-uncertainty-zoo."
        )

    def _checked(self) -> Self:
        """Convert the values that JSON gave to the fields' types, and refuse invalid ones."""
        stored: Any = self.outputs
        if self.format_version == 1:
            outputs = PROBABILITY | (CUES_WITHOUT_KINDS if self.finds_cues else {})
        else:
            outputs = {name: Output(o["level"], tuple(o["labels"])) for name, o in stored.items()}
        scale, offset = map(float, self.calibration)
        checked = replace(
            self,
            labels=tuple(map(str, self.labels)),
            threshold=float(self.threshold),
            calibration=(scale, offset),
            outputs=outputs,
            kinds=tuple(self.kinds),
            hidden_kinds=tuple(self.hidden_kinds),
        )
        if len(checked.labels) < 2:
            raise ValueError("It names fewer than two classes.")
        if not {*checked.kinds} <= {*checked.all_kinds} or (checked.all_kinds and not self.kinds):
            raise ValueError("It counts kinds that the model lacks, or none.")
        if any(Path(name).anchor or ".." in Path(name).parts for name in self.files):
            raise ValueError("It claims a file outside its folder.")
        return checked

    def check_files(self, folder: Path) -> None:
        """Refuse a folder in which one of the model's files is not as it was written."""
        for name, checksum in self.files.items():
            path = folder / name
            if not path.is_file() or _sha256(path) != checksum:
                cause = "wrong checksum" if path.is_file() else "no such file"
                raise KuzError(f"{path} is missing or damaged ({cause}). {_REMEDY}")

    def load_vocabulary(self, folder: Path) -> Vocabulary:
        """Read the vocabulary that lies beside this manifest."""
        path = folder / VOCABULARY_FILE
        try:
            return Vocabulary.load(path, Tokenizer.from_config(self.tokenizer))
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise damaged(path, error) from error


_REMEDY = "Copy or train the model again."


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_threshold(threshold: float) -> None:
    if not 0 <= threshold <= 1:
        raise KuzError(f"The threshold is {threshold}. Give a probability, from 0 to 1.")


def check_two_classes(manifest: Manifest, subject: str, remedy: str) -> None:
    """Refuse a model with more than two classes, for something that applies to two alone."""
    if manifest.is_multiclass:
        raise KuzError(
            f"{subject} is for two classes, and this {manifest.model} has {len(manifest.labels)}. "
            f"{remedy}"
        )


def damaged(path: Path, error: Exception) -> KuzError:
    """Return the error for a model's file that cannot be read."""
    return KuzError(f"{path} is missing or damaged ({type(error).__name__}). {_REMEDY}")
