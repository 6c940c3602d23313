"""A model's card: its data, scores and limits as Markdown, written from its manifest alone."""

from pathlib import PurePath
from typing import Any

from keras_uncertainty.escaping import printable
from keras_uncertainty.manifest import Manifest
from keras_uncertainty.text import MAX_TOKENS
from keras_uncertainty.text.vectors import MINILM, MULTILINGUAL

#: The Hugging Face Hub reads this. The licence and the language are for the author to add.
_METADATA = """---
library_name: keras-uncertainty-zoo
pipeline_tag: text-classification
---"""
_BIOSCOPE = "BioScope (Vincze et al. 2008; reported as CC BY 2.0)"
_SZEGED = "Szeged Uncertainty Corpus (Szarvas et al. 2012; reported as CC BY-SA)"
_TREEBANK = "The Stanford Sentiment Treebank (Socher et al. 2013)"
_CREDITS = {
    "starter": "The package's starter corpus, which is model-written and model-labelled",
    "bio": f"CoNLL-2010's biomedical part (Farkas et al. 2010), from {_BIOSCOPE}",
    "bioscope": _BIOSCOPE,
    "szeged": f"The {_SZEGED}",
    "wiki": f"CoNLL-2010's Wikipedia part (Farkas et al. 2010), with text from the {_SZEGED}",
    "sst2": _TREEBANK,
    "sst5": _TREEBANK,
    "model-labelled": "The presets' model-labelled sentences, whose text their cards credit",
}
_VECTORS = {
    "minilm": f"`{MINILM}` (Apache 2.0)",
    "multilingual": f"`{MULTILINGUAL}`",
    "word2vec": "a word2vec model of its own training text",
}
_SCORES = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "macro_f1": "Macro F1",
    "accuracy": "Accuracy",
}
#: Scores on fewer sentences than this move by several points from one sample to the next.
_FEW_SENTENCES = 500


def render_card(manifest: Manifest) -> str:
    """Return the text of a model folder's README.md."""
    blocks = [
        _METADATA,
        f"# {_code(manifest.model)}",
        _summary(manifest),
        '```sh\nkuz predict --model FOLDER --text "A sentence to label."\n```',
        "`FOLDER` is this folder or, on the Hugging Face Hub, `hf://owner/name`. `manifest.json` "
        "has the settings, the seed and the checksums of the data.",
        "## Data",
        *_data(manifest.training),
        *_pretrained_parts(manifest),
        "## Scores",
        *_scores(manifest),
        "## Limits",
        _bullets(_limits(manifest)),
    ]
    return "\n\n".join(blocks) + "\n"


def _summary(manifest: Manifest) -> str:
    facts = [
        f"A Keras Uncertainty Zoo model, in the format {_code(manifest.format)}. It gives a "
        f"sentence one of these labels: {_codes(manifest.labels)}."
    ]
    if len(manifest.labels) == 2:
        facts.append(f"The second needs a probability of at least {manifest.threshold:.2f}.")
    if manifest.finds_cues:
        facts.append("It finds cues" + (" and their scopes." if manifest.finds_scopes else "."))
    if manifest.all_kinds:
        facts.append(
            f"Of the kinds {_codes(manifest.all_kinds)}, these count: {_codes(manifest.kinds)}."
        )
    return " ".join(facts)


def _data(training: dict[str, Any]) -> list[str]:
    """Describe the last training run, and then each one that it went on from."""
    blocks = []
    if fitted := training.get("calibrated_on"):
        blocks += [f"Its threshold and probabilities were fitted to {_sentences(fitted)}."]
    if "corpus" not in training:
        return [*blocks, "Its training data was not recorded."]
    start = training.get("fine_tuned_from")
    facts = [f"It was {'trained' if start is None else 'fine-tuned'} on {_sentences(training)}."]
    if teachers := training.get("teachers"):
        facts.append(
            f"It also learned from the predictions of {_codes(teachers)}, on those and on "
            f"{training['unlabelled']:,} unlabelled sentences."
        )
    blocks.append(" ".join(facts))
    if credited := [name for name in training["corpus"].split("+") if name in _CREDITS]:
        blocks.append(_bullets([f"{_code(name)}: {_CREDITS[name]}." for name in credited]))
    return blocks if start is None else [*blocks, "Before that:", *_data(start)]


def _pretrained_parts(manifest: Manifest) -> list[str]:
    if checkpoint := manifest.settings.get("checkpoint"):
        # The last two parts are a name on the Hub, and keep most of a local path private.
        name = "/".join(PurePath(checkpoint).parts[-2:])
        return [f"It started from the checkpoint {_code(name)}."]
    vectors = manifest.training.get("vectors")
    if not vectors or "recipe" not in manifest.training:  # A baseline has neither.
        return []
    return [f"Its word vectors started from {_VECTORS.get(vectors) or _code(vectors)}."]


def _sentences(facts: dict[str, Any]) -> str:
    return f"{facts['sentences']:,} sentences of {_code(facts['corpus'])}"


def _scores(manifest: Manifest) -> list[str]:
    dev, training = manifest.dev, manifest.training
    advice = "For a fair test, run `kuz evaluate` on labelled text that the model has not seen."
    names = [name for name in _SCORES if name in dev]
    if "macro_f1" in names:  # `f1` is then the same number.
        names = [name for name in names if name != "f1"]
    if not names:
        return [f"None were recorded. {advice}"]
    if "calibrated_on" in training:
        facts = [f"In percent, on the {dev['sentences']:,} sentences that it was calibrated on."]
    else:
        facts = [f"In percent, on a dev split of {dev['sentences']:,} sentences."]
        if training.get("refit"):
            facts.append("The model was then trained again, with those sentences included.")
    if "threshold" in dev:
        kinds = f" and for the kinds {_codes(dev['kinds'])}" if dev["kinds"] else ""
        facts.append(
            f"They were measured at the threshold {dev['threshold']:.2f}{kinds}, not with this "
            "copy's own choices."
        )
    if manifest.export:
        facts.append("Exporting does not measure them again, even for other kinds.")
    rows = [
        [_SCORES[name] for name in names],
        ["---"] * len(names),
        [f"{100 * dev[name]:.1f}" for name in names],
    ]
    return [
        " ".join(facts),
        "\n".join(f"| {' | '.join(row)} |" for row in rows),
        f"The model was tuned on the same sentences, so expect less on new text. {advice}",
    ]


def _limits(manifest: Manifest) -> list[str]:
    limits = [
        f"It reads one sentence at a time, and at most its first {MAX_TOKENS:,} tokens.",
        "It follows the labels of its data. On another language, genre or standard of labelling, "
        "its answers and probabilities may be far off.",
    ]
    if "uncertain" in manifest.labels:
        limits.append("It says whether a sentence is hedged, not whether it is true.")
    if not manifest.finds_cues:
        limits.append("It does not say which words are the cues.")
    if manifest.training.get("corpus") == "starter":
        limits.append("The starter corpus is small and model-labelled, so its scores mean little.")
    if 0 < manifest.dev.get("sentences", 0) < _FEW_SENTENCES:
        limits.append("Its scores rest on few sentences, and may be several points off.")
    if quantize := manifest.export.get("quantize"):
        limits.append(f"Its weights are rounded to {_code(quantize)}, which moves probabilities.")
    return limits


def _bullets(items: list[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _code(text: object) -> str:
    """Return a name as a code span, in which neither Markdown nor HTML has any effect."""
    return "`" + (printable(str(text)).replace("`", "'") or " ") + "`"


def _codes(texts: Any) -> str:
    return ", ".join(map(_code, texts))
