"""What a report holds: counts for every document, and as much text as a browser opens quickly."""

from collections import Counter
from dataclasses import dataclass, field

from keras_uncertainty.documents import Sentence
from keras_uncertainty.inference import Prediction

#: The page shows text until one of these is reached. The counts go on.
MAX_SENTENCES = 100_000
MAX_CHARACTERS = 20_000_000
MAX_CUES = 50_000
MAX_DOCUMENTS = 2_000


@dataclass(eq=False)
class DocumentReport:
    """One document's counts, and its first sentences with their predictions.

    Attributes:
        uncertain: The sentences with label 1.
        truncated: The sentences that were scored on their first tokens alone.
        cues: How often each cue that counts occurs, in lower case.
        kinds: How many cues each kind has, whether it counts or not.
    """

    source: str
    sentences: int = 0
    uncertain: int = 0
    truncated: int = 0
    cues: Counter[str] = field(default_factory=Counter)
    kinds: Counter[str] = field(default_factory=Counter)
    shown: list[tuple[Sentence, Prediction]] = field(default_factory=list)

    @property
    def share(self) -> float:
        return self.uncertain / self.sentences if self.sentences else 0.0


@dataclass
class Report:
    """The documents in order.

    Attributes:
        model: The model's name or path.
        kinds: The kinds of cue that count, if the model knows kinds.
        label: The name of class 1.
        keeps_text: Whether to keep sentences for the page. The tables need none.
        skipped: Why each file or record that was left out could not be read.
    """

    model: str
    threshold: float
    kinds: tuple[str, ...] = ()
    label: str = "uncertain"
    keeps_text: bool = True
    documents: list[DocumentReport] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    _used: Counter[str] = field(default_factory=Counter, repr=False)

    def add(self, document: DocumentReport, sentence: Sentence, found: Prediction) -> None:
        """Count a sentence, and keep it for the page while there is room."""
        cues = (*(found.cues or ()), *(found.other_cues or ()))
        document.sentences += 1
        document.uncertain += found.label
        document.truncated += found.truncated
        if cues:
            document.cues.update(" ".join(cue.text.lower().split()) for cue in found.cues or ())
            document.kinds.update(cue.kind for cue in cues if cue.kind)
        if not self.keeps_text:
            return
        used = self._used
        if not document.shown:
            used["documents"] += 1
        used["sentences"] += 1
        used["characters"] += len(sentence.text)
        used["cues"] += len(cues) or found.label  # A flagged sentence without cues is one mark.
        if (
            used["documents"] <= MAX_DOCUMENTS
            and used["sentences"] <= MAX_SENTENCES
            and used["characters"] <= MAX_CHARACTERS
            and used["cues"] <= MAX_CUES
        ):
            document.shown.append((sentence, found))
