"""The page at `/`: the report's page, with a form in place of its table of documents."""

from http import HTTPStatus
from importlib.resources import files
from urllib.parse import parse_qs

from markupsafe import Markup, escape
from starlette.responses import HTMLResponse

from keras_uncertainty.inference import Detector
from keras_uncertainty.report import DocumentReport, Report
from keras_uncertainty.report.page import page_template, page_values
from keras_uncertainty.server import limits
from keras_uncertainty.server.documents import score_text
from keras_uncertainty.server.limits import Refusal

_MANY_CLASSES = "This page marks one of two classes, and the model has more. Use the API."


class Page:
    """Renders the page. `model` is the name under which visitors see the detector."""

    def __init__(self, detector: Detector, model: str) -> None:
        self._detector, self._model = detector, model
        folder = files(__package__)
        self._template = page_template(folder.joinpath("paste.html").read_text("utf-8"))
        self._style = Markup(folder.joinpath("paste.css").read_text("utf-8"))

    def empty(self) -> HTMLResponse:
        error = _MANY_CLASSES if self._detector.manifest.is_multiclass else ""
        return self._render(self._report(), error=error)

    def refused(self, refusal: Refusal, text: str = "") -> HTMLResponse:
        """Return the form with the reason above it, and with the visitor's text still in it."""
        return self._render(self._report(), text, str(refusal), refusal.status)

    def marked(self, form: bytes) -> HTMLResponse:
        """Return the page for a form that was sent."""
        text = ""
        try:
            text = _pasted_text(form)
            if self._detector.manifest.is_multiclass:
                raise Refusal(_MANY_CLASSES)
            scored = score_text(self._detector, text)
            if not scored:
                raise Refusal("There is no text to mark. Paste some.")
        except Refusal as refusal:
            return self.refused(refusal, text)
        report, document = self._report(), DocumentReport("your text")
        report.documents.append(document)
        for sentence, prediction in scored:
            report.add(document, sentence, prediction)
        return self._render(report, text)

    def _report(self) -> Report:
        detector = self._detector
        return Report(self._model, detector.threshold, detector.kinds, label=detector.labels[1])

    def _render(
        self, report: Report, text: str = "", error: str = "", status: int = HTTPStatus.OK
    ) -> HTMLResponse:
        html = self._template.render(
            page_values(report),
            # As markup, its line breaks reach the form as they are, and are not spelt out.
            pasted=escape(text),
            error=error,
            max_characters=limits.MAX_CHARACTERS,
            form_style=self._style,
        )
        return HTMLResponse(html, status)


def _pasted_text(form: bytes) -> str:
    try:
        [text] = parse_qs(form.decode(), True, errors="strict", max_num_fields=1)["text"]
    except (ValueError, KeyError):
        raise Refusal("That is not this page's form. A program posts to /v1/documents.") from None
    return text.replace("\r\n", "\n")  # A browser sends each line break as two characters.
