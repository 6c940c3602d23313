"""Writes a cue tagger as NumPy arrays, the format of the presets."""

from pathlib import Path

from keras_uncertainty.atomic import check_destination, staged
from keras_uncertainty.export.parity import Parity
from keras_uncertainty.export.report import ExportReport, folder_size
from keras_uncertainty.export.source import exportable_model, write_description
from keras_uncertainty.inference import Detector
from keras_uncertainty.inference.tagger_arrays import TAGGER_FILE, TaggerArrays


def export_numpy(detector: Detector, out: str | Path, *, overwrite: bool = False) -> ExportReport:
    """Write the folder `out`, with an int8 table of words. It appears once it is close to Keras.

    Args:
        detector: A `cue_tagger`, or a fine-tuned preset.
        out: A new or empty folder.
        overwrite: Replace an earlier NumPy export at `out`.
    """
    out = Path(out)
    model = exportable_model(detector)
    arrays = TaggerArrays.from_keras(model, len(detector.vocabulary))
    check_destination(out, "NumPy export", TAGGER_FILE, overwrite)
    with staged(out, overwrite=overwrite) as draft:
        write_description(detector, "numpy", draft, "int8")
        arrays.save(draft)
        difference = Parity(model, detector.vocabulary).check_quantized(Detector.load(draft))
    return ExportReport(path=out, size=folder_size(out), difference=difference, near_ties=0)
