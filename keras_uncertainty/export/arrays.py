"""Writes a cue tagger as NumPy arrays, the format of the presets."""

from pathlib import Path

from keras_uncertainty.errors import check_choice
from keras_uncertainty.export.parity import Parity
from keras_uncertainty.export.report import ExportReport, model_size
from keras_uncertainty.export.source import exportable_model, with_named_outputs, write_description
from keras_uncertainty.inference import Detector
from keras_uncertainty.inference.tagger_conversion import to_arrays
from keras_uncertainty.model_folder import writing_model


def export_numpy(
    detector: Detector, out: str | Path, *, quantize: str | None = None, overwrite: bool = False
) -> ExportReport:
    """Write the folder `out`. It appears only once it has matched Keras.

    Args:
        detector: A `cue_tagger`, or a fine-tuned preset.
        out: A new or empty folder.
        quantize: `"int8"` or `"float16"`, to store the tables of words in fewer bits.
        overwrite: Replace an earlier NumPy export at `out`.
    """
    out = Path(out)
    if quantize is not None:
        check_choice("quantisation", quantize, ("int8", "float16"))
    model = exportable_model(detector)
    arrays = to_arrays(model, len(detector.vocabulary))
    with writing_model(out, overwrite, "numpy") as draft:
        write_description(detector, "numpy", draft, quantize)
        arrays.save(draft, quantize)
        parity = Parity(with_named_outputs(model, detector), detector.vocabulary)
        export = Detector.load(draft)
        difference = parity.check_quantized(export) if quantize else parity.check(export)[0]
    return ExportReport(path=out, size=model_size(out), difference=difference, near_ties=0)
