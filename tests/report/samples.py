"""Predictions and a report that are made by hand, so that the tests need no particular model."""

from keras_uncertainty import Prediction
from keras_uncertainty.documents import Sentence
from keras_uncertainty.report import DocumentReport, Report
from keras_uncertainty.spans import Cue, Span

COUNTED = ("possibility", "belief", "investigation", "legal")
MARKUP = "<img src=x onerror=\"document.title='run'\"></script><b>{{ 7*7 }}&amp;"


def predicted(text, *cues):
    """Each cue is its words, kind, probability and the words of its scope, or None."""

    def span(words):
        return words, text.index(words), text.index(words) + len(words)

    found = [
        Cue(*span(words), kind, p, scope and Span(*span(scope))) for words, kind, p, scope in cues
    ]
    counted = tuple(cue for cue in found if cue.kind in COUNTED)
    others = tuple(cue for cue in found if cue.kind not in COUNTED)
    return Prediction(text, 0.9 if counted else 0.1, int(bool(counted)), False, counted, others)


def report_of(documents, **settings):
    report = Report("general", 0.5, COUNTED[:3], **settings)
    for source, predictions in documents.items():
        report.documents.append(document := DocumentReport(source))
        for number, found in enumerate(predictions):
            sentence = Sentence(found.text, 0, len(found.text), 1, paragraph=number // 3)
            report.add(document, sentence, found)
    return report


DOCUMENTS = {
    "wall.pdf": [
        predicted("The wall is old."),
        predicted(
            "Divers believe that it may leak in winter.",
            ("believe", "belief", 0.7, "believe that it may leak in winter"),
            ("may", "possibility", 0.95, "it may leak"),
        ),
        predicted("There is no crack.", ("no", "negation", 0.99, "no crack")),
        *[predicted("The quay is dry.")] * 7,
    ],
    "notes 10.txt": [
        predicted(
            "We asked whether it holds.", ("whether", "investigation", 0.55, "whether it holds")
        ),
        predicted(
            "Some people might agree if it rains.",
            ("Some people might", "weasel", 0.6, None),
            ("might", "possibility", 0.85, "might agree"),
            ("if", "condition", 0.9, "if it rains"),
        ),
    ],
    "notes 9.txt": [predicted("It is June.")] * 3,
}
