"""A report on documents for an editor: one self-contained page, or its table as CSV or JSON."""

from keras_uncertainty.report.collecting import collect
from keras_uncertainty.report.contents import DocumentReport, Report
from keras_uncertainty.report.marking import marked_sentence, marks_style
from keras_uncertainty.report.page import render_page
from keras_uncertainty.report.tables import render_csv, render_json

__all__ = [
    "DocumentReport",
    "Report",
    "collect",
    "marked_sentence",
    "marks_style",
    "render_csv",
    "render_json",
    "render_page",
]
