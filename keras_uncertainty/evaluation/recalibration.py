"""`calibrate`: a copy of a model whose threshold and probabilities fit a user's own labels."""

import logging
import shutil
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path

from keras_uncertainty.data import load_corpus
from keras_uncertainty.data.corpora import Data
from keras_uncertainty.errors import KuzError
from keras_uncertainty.evaluation.calibration import Platt
from keras_uncertainty.evaluation.report import check_labels, count_kinds_of, labels_for
from keras_uncertainty.evaluation.scores import choose_threshold, score
from keras_uncertainty.inference import Detector
from keras_uncertainty.inference.hub import locate_model
from keras_uncertainty.inference.loading import is_url
from keras_uncertainty.manifest import check_two_classes
from keras_uncertainty.model_folder import check_destination, own_files, writing_model

log = logging.getLogger(__name__)

#: With fewer sentences of a class than the first, the fit is refused; than the second, doubted.
_LEAST_OF_A_CLASS, _ENOUGH_OF_A_CLASS = 5, 30


def calibrate(
    model: str | Path | None,
    data: Data,
    out: str | Path,
    *,
    kinds: str | Iterable[str] | None = None,
    overwrite: bool = False,
) -> Path:
    """Write a copy of a model with a new calibration and threshold, and return its folder.

    The weights stay as they are, and so does the order of the sentences' probabilities.

    Args:
        model: A preset's name, a model folder or a NumPy export.
        data: Labelled sentences like those that it is to work on; a few hundred are enough.
        kinds: The kinds of cue that the labels count, and that the copy will.
        overwrite: Whether to replace a model that is at `out`.
    """
    check_destination(out := Path(out), overwrite)
    detector = None if is_url(model) else Detector.load(model, kinds=kinds)
    if detector is None or detector.manifest.format in ("savedmodel", "tflite", "onnx"):
        raise KuzError(
            f"{model} has its calibration in its graph. Calibrate the model that it came from, "
            "and export that again."
        )
    check_two_classes(detector.manifest, "Calibrating", "Fine-tune it, with kuz train --from.")
    corpus, manifest = load_corpus(data), detector.manifest
    check_labels(str(model or "the default model"), detector, corpus.labels)
    if kinds is None:
        count_kinds_of(corpus, detector)
    labels = labels_for(detector, corpus.examples)
    _check_size(labels, corpus.name, detector.labels)

    before = detector.predict_proba(example.text for example in corpus.examples)
    platt = Platt.fit(labels, before)
    threshold, _ = choose_threshold(labels, platt(before), corpus.metric)
    facts = {"corpus": corpus.name, "checksums": corpus.checksums, "sentences": len(labels)}
    fitted = replace(
        manifest,
        threshold=threshold,
        calibration=platt.after(manifest.calibration),
        kinds=detector.kinds,
        training=manifest.training | {"calibrated_on": facts},
        dev=asdict(score(labels, platt(before) >= threshold)),
    )
    source = locate_model(model)
    with writing_model(out, overwrite) as draft:
        for name in own_files(source):
            shutil.copyfile(source / name, draft / name)
        fitted.save(draft)
    return out


def _check_size(labels: list[int], name: str, classes: tuple[str, ...]) -> None:
    fewest, rarer = min((labels.count(label), classes[label]) for label in (0, 1))
    if fewest < _LEAST_OF_A_CLASS:
        raise KuzError(
            f"{name} has {fewest} {rarer} sentences. Give at least {_LEAST_OF_A_CLASS} of each "
            "class, and a few hundred in all if you can."
        )
    if fewest < _ENOUGH_OF_A_CLASS:
        log.warning("%s has only %d %s sentences, so the fit is rough.", name, fewest, rarer)
