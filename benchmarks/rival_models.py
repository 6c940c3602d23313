"""The rivals of the presets. Each is fitted to examples, and maps sentences to scores."""

import pickle
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import fasttext
import numpy as np
from scipy.special import expit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from keras_uncertainty.data import Corpus, Example, split_dev
from keras_uncertainty.evaluation import choose_threshold
from keras_uncertainty.text import Tokenizer
from keras_uncertainty.text.lexicon import Lexicon, annotated_cues, plain_phrases

TOKENIZER = Tokenizer()
FASTTEXT = "fastText, on lower-cased raw text"


class Fitted(NamedTuple):
    predict_proba: Callable[[list[str]], Any]
    size: int
    threshold: float = 0.5


def fit_fasttext(
    line: Callable[[str], str], examples: Sequence[Example], epochs: int, seed: int, scratch: Path
) -> Fitted:
    """With bigrams and 10 dimensions, as in Joulin et al. 2017. More would only slow it.

    Args:
        line: Prepares a sentence for fastText, which itself only splits at white space.
    """
    order = np.random.default_rng(seed).permutation(len(examples))
    data, stored = scratch / "fasttext.txt", scratch / "fasttext.bin"
    lines = (f"__label__{examples[i].label} {line(examples[i].text)}\n" for i in order)
    data.write_text("".join(lines), "utf-8")
    # With fewer than ten threads, fastText leaves part of its matrix uninitialised.
    model = fasttext.train_supervised(
        str(data), wordNgrams=2, dim=10, bucket=500_000, lr=0.5, epoch=epochs, thread=10, verbose=0
    )
    model.save_model(str(stored))

    def predict_proba(texts: list[str]) -> np.ndarray:
        pairs = zip(*model.predict(list(map(line, texts))), strict=True)
        return np.array([p[0] if label[0] == "__label__1" else 1 - p[0] for label, p in pairs])

    return Fitted(predict_proba, stored.stat().st_size)


def _lower_cased(text: str) -> str:
    return text.lower().replace("\n", " ")


def _tokenised(text: str) -> str:
    return " ".join(TOKENIZER.split(text))


def fit_svm(examples: Sequence[Example], c: float, seed: int, _scratch: Path) -> Fitted:
    """A linear SVM on the TF-IDF of words and word pairs."""
    features = TfidfVectorizer(
        tokenizer=TOKENIZER.split,
        token_pattern=None,
        ngram_range=(1, 2),
        min_df=2,
        sublinear_tf=True,
    )
    model = make_pipeline(features, LinearSVC(C=c, random_state=seed))
    model.fit([e.text for e in examples], [e.label for e in examples])
    return Fitted(lambda texts: expit(model.decision_function(texts)), len(pickle.dumps(model)))


def fit_cue_list(examples: Sequence[Example], least: float, _seed: int, _scratch: Path) -> Fitted:
    """Flags any annotated cue of whose training sentences at least this share is uncertain."""
    every_cue = Lexicon(plain_phrases(annotated_cues(examples), TOKENIZER))
    counts: tuple[Counter[str], Counter[str]] = Counter(), Counter()
    for example in examples:
        words = TOKENIZER.split(example.text)
        counts[example.label].update({" ".join(words[a:b]) for a, b in every_cue.matches(words)})
    cues = Lexicon(cue for cue, n in counts[1].items() if n >= least * (n + counts[0][cue]))
    return Fitted(
        lambda texts: np.array([any(cues.matches(TOKENIZER.split(t))) for t in texts], float),
        len("\n".join(cues.phrases).encode()),
    )


#: Each rival, and the values of its one setting that dev chooses among.
RIVALS: dict[str, tuple[Callable[..., Fitted], Sequence[float]]] = {
    FASTTEXT: (partial(fit_fasttext, _lower_cased), (5, 10, 25)),
    "fastText, on our tokens": (partial(fit_fasttext, _tokenised), (5, 10, 25)),
    "TF-IDF with an SVM": (fit_svm, (0.3, 1.0, 3.0)),
    "A plain cue list": (fit_cue_list, (0.3, 0.4, 0.5, 0.6)),
}


def tune_and_refit(name: str, corpus: Corpus, seed: int, scratch: Path) -> Fitted:
    """Choose the setting and the threshold on dev, and then fit the whole training split."""
    (fit, values), (core, dev) = RIVALS[name], split_dev(corpus)
    texts, labels = [e.text for e in dev], [e.label for e in dev]
    scores = {value: fit(core, value, seed, scratch).predict_proba(texts) for value in values}
    tried = {value: choose_threshold(labels, scores[value]) for value in values}
    best = max(tried, key=lambda value: tried[value][1])
    return fit(corpus.examples, best, seed, scratch)._replace(threshold=tried[best][0])
