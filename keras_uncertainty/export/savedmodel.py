"""Writes a SavedModel that a stock TF Serving can mount."""

import logging
from pathlib import Path

import tensorflow as tf

from keras_uncertainty.atomic import next_numbered, staged
from keras_uncertainty.errors import KuzError
from keras_uncertainty.export.folding import fold
from keras_uncertainty.export.parity import Parity
from keras_uncertainty.export.report import ExportReport, model_size
from keras_uncertainty.export.signatures import serving_signatures
from keras_uncertainty.export.source import exportable_model, with_named_outputs, write_description
from keras_uncertainty.export.tracing import Graph, op_names
from keras_uncertainty.export.warmup import write_warmup
from keras_uncertainty.inference import Detector
from keras_uncertainty.manifest import MANIFEST_FILE
from keras_uncertainty.model_folder import record_files

log = logging.getLogger(__name__)

#: Parts of the names of the ops that a stock CPU server lacks, and how to do without them.
_UNSERVABLE = {
    "PyFunc": "Write its layers in keras.ops, without Python callbacks.",
    "Cudnn": "Give its recurrent layers use_cudnn=False, or export with no GPU visible.",
    "Xla": "Use no jit-compiled function, and no grouped convolution, in its layers.",
}


def export_savedmodel(
    detector: Detector, out: str | Path, *, fold_convolution: bool = True
) -> ExportReport:
    """Write the next numbered version under `out`. It appears only once it has matched Keras.

    Args:
        detector: From a model folder, or from `Detector.from_model`.
        out: The folder that TF Serving watches.
        fold_convolution: Store a table for each tap of a convolution: faster, but larger.
    """
    out = Path(out)
    model = with_named_outputs(exportable_model(detector), detector)
    if out.is_file() or (out / MANIFEST_FILE).exists():
        raise KuzError(f"{out} is a file or a model. Give a folder for numbered versions.")
    version = next_numbered(out)
    log.info("Exporting %s, and checking the export against Keras.", detector.manifest.model)
    with tf.device("CPU"), staged(version) as draft:
        parity = Parity(model, detector.vocabulary)
        write_description(detector, "savedmodel", draft)
        network = fold(model, convolution=fold_convolution)
        module, signatures = serving_signatures(network, detector, draft)
        _check_ops(signatures["explain"], model.name)
        options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
        tf.saved_model.save(module, str(draft), signatures, options)
        write_warmup(draft)
        difference, ties = parity.check(Detector.load(draft))
        record_files(draft)
    return ExportReport(
        path=version, size=model_size(version), difference=difference, near_ties=ties
    )


def _check_ops(graph: Graph, name: str) -> None:
    for op in sorted(op_names(graph)):
        for part, remedy in _UNSERVABLE.items():
            if part in op:
                raise KuzError(f"{name} needs {op}, which a stock TF Serving lacks. {remedy}")
