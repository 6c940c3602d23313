"""Writes an ONNX file of standard ops, with its vocabulary and manifest."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from keras_uncertainty.errors import KuzError, import_extra
from keras_uncertainty.export.folding import fold
from keras_uncertainty.export.parity import Parity
from keras_uncertainty.export.report import ExportReport, model_size
from keras_uncertainty.export.source import exportable_model, with_named_outputs, write_description
from keras_uncertainty.export.tracing import Graph, trace
from keras_uncertainty.inference import Detector
from keras_uncertainty.inference.onnx_runner import ONNX_FILE, import_runtime
from keras_uncertainty.model_folder import writing_model

log = logging.getLogger(__name__)

#: The version of ONNX's operator set.
OPSET = 18


def export_onnx(
    detector: Detector, out: str | Path, *, fold_convolution: bool = True, overwrite: bool = False
) -> ExportReport:
    """Write the folder `out`. It appears only once it has matched Keras.

    Args:
        detector: From a model folder, or from `Detector.from_model`.
        out: A new or empty folder.
        fold_convolution: Store a table for each tap of a convolution: faster, but larger.
        overwrite: Replace an earlier ONNX export at `out`.
    """
    out = Path(out)
    import_runtime()
    import_extra("tf2onnx", "onnx")
    model = with_named_outputs(exportable_model(detector), detector)
    log.info("Exporting %s, and checking the export against Keras.", detector.manifest.model)
    with tf.device("CPU"), writing_model(out, overwrite, "onnx") as draft:
        parity = Parity(model, detector.vocabulary)
        write_description(detector, "onnx", draft)
        (draft / ONNX_FILE).write_bytes(_convert(fold(model, convolution=fold_convolution)))
        difference, ties = parity.check(Detector.load(draft))
    return ExportReport(path=out, size=model_size(out), difference=difference, near_ties=ties)


def _convert(network: keras.Model) -> bytes:
    from onnx import defs

    graph = trace(lambda ids: network(ids), tf.TensorSpec((None, None), tf.int32, "ids"))
    try:
        model = _translate(graph, network.name)
    except Exception as error:  # tf2onnx has no error class of its own.
        raise _not_expressible([type(error).__name__]) from error
    # tf2onnx leaves an op that it does not know in the graph as it is.
    if unknown := {op for op in _op_names(model.graph) if not defs.has(op)}:
        raise _not_expressible(sorted(unknown))
    return model.SerializeToString()


def _translate(graph: Graph, name: str) -> Any:
    """Return the ONNX model of a graph whose outputs are a dict."""
    from tf2onnx import optimizer, tf_loader, tfonnx

    ids = graph.inputs[0].name
    outputs = {tensor.name: key for key, tensor in graph.structured_outputs.items()}
    frozen = tf_loader.from_function(graph, [ids], list(outputs))
    with tf.Graph().as_default() as imported:
        tf.import_graph_def(frozen, name="")
        translated = tfonnx.process_tf_graph(
            imported,
            opset=OPSET,
            custom_rewriter=[_keep_where],
            input_names=[ids],
            output_names=list(outputs),
            tensors_to_rename={ids: "ids", **outputs},
        )
    # With all of tf2onnx's passes, a tagger's graph fails to run. ONNX Runtime has its own passes.
    passes = {"constants": optimizer.ConstFoldOptimizer, "identities": optimizer.IdentityOptimizer}
    return optimizer.optimize_graph(translated, False, passes).make_model(name)


def _keep_where(graph: Any, nodes: list[Any]) -> list[Any]:
    """Stop tf2onnx from writing `where` as a sum of products, which turns a masked −∞ into NaN."""
    from onnx import TensorProto

    for node in nodes:
        if node.type in ("Select", "SelectV2"):
            node.set_attr("handles_nan", graph.get_dtype(node.output[0]) == TensorProto.FLOAT)
    return nodes


def _op_names(graph: Any) -> Iterator[str]:
    """Yield the ops of an ONNX graph, and those in the bodies of its loops."""
    for node in graph.node:
        yield node.op_type
        for attribute in node.attribute:
            yield from _op_names(attribute.g)


def _not_expressible(causes: list[str]) -> KuzError:
    return KuzError(
        f"ONNX's standard ops cannot express this model ({', '.join(causes)}). "
        "Change the layer that needs more, or export a SavedModel."
    )
