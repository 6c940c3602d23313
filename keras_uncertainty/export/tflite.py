"""Writes a TFLite file of built-in ops, with its vocabulary and manifest."""

import logging
import re
from pathlib import Path

import keras
import tensorflow as tf

from keras_uncertainty.errors import KuzError, check_choice
from keras_uncertainty.export.folding import fold
from keras_uncertainty.export.parity import Parity
from keras_uncertainty.export.report import ExportReport, model_size
from keras_uncertainty.export.source import exportable_model, with_named_outputs, write_description
from keras_uncertainty.export.tracing import Graph, holder, op_names, trace
from keras_uncertainty.inference import Detector
from keras_uncertainty.inference.tflite_runner import TFLITE_FILE
from keras_uncertainty.model_folder import writing_model

log = logging.getLogger(__name__)


def export_tflite(
    detector: Detector,
    out: str | Path,
    *,
    quantize: str | None = None,
    fold_convolution: bool = True,
    overwrite: bool = False,
) -> ExportReport:
    """Write the folder `out`. It appears only once it has matched Keras.

    Args:
        detector: From a model folder, or from `Detector.from_model`.
        out: A new or empty folder.
        quantize: `"int8"` or `"float16"`, to store the weights in fewer bits.
        fold_convolution: Store a table for each tap of a convolution: faster, but larger.
        overwrite: Replace an earlier TFLite export at `out`.
    """
    out = Path(out)
    if quantize is not None:
        check_choice("quantisation", quantize, ("int8", "float16"))
    model = with_named_outputs(exportable_model(detector), detector)
    log.info("Exporting %s, and checking the export against Keras.", detector.manifest.model)
    with tf.device("CPU"), writing_model(out, overwrite, "tflite") as draft:
        parity = Parity(model, detector.vocabulary)
        write_description(detector, "tflite", draft, quantize)
        graph = _trace(fold(model, convolution=fold_convolution))
        # Only the float file can be held to a tight tolerance, so it is always made first.
        (draft / TFLITE_FILE).write_bytes(_convert(graph, None))
        difference, ties = parity.check(Detector.load(draft))
        if quantize:
            (draft / TFLITE_FILE).unlink()
            (draft / TFLITE_FILE).write_bytes(_convert(graph, quantize))
            difference, ties = parity.check_quantized(Detector.load(draft)), 0
    return ExportReport(path=out, size=model_size(out), difference=difference, near_ties=ties)


def _trace(network: keras.Model) -> Graph:
    def trace_for(batch: int | None) -> Graph:
        return trace(lambda ids: network(ids), tf.TensorSpec((batch, None), tf.int32, "ids"))

    graph = trace_for(None)
    # A recurrent layer's tensor lists become built-in ops only if the batch size is fixed.
    return trace_for(1) if any(op.startswith("TensorList") for op in op_names(graph)) else graph


def _convert(graph: Graph, quantize: str | None) -> bytes:
    converter = tf.lite.TFLiteConverter.from_concrete_functions([graph], holder(graph))
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS]
    if quantize:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if quantize == "float16":
        converter.target_spec.supported_types = [tf.float16]
    try:
        return converter.convert()
    except Exception as error:  # The converter's own error class is not public.
        ops = ", ".join(sorted(set(re.findall(r"'tf\.(\w+)' op", str(error)))))
        raise KuzError(
            f"TFLite's built-in ops cannot express this model ({ops or type(error).__name__}). "
            "Change the layer that needs more, or export a SavedModel."
        ) from error
