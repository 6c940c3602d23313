"""SavedModel, TFLite, ONNX and NumPy writers. Each compares its export with Keras."""

from keras_uncertainty.export.arrays import export_numpy
from keras_uncertainty.export.onnx import export_onnx
from keras_uncertainty.export.report import ExportReport
from keras_uncertainty.export.savedmodel import export_savedmodel
from keras_uncertainty.export.tflite import export_tflite

__all__ = ["ExportReport", "export_numpy", "export_onnx", "export_savedmodel", "export_tflite"]
