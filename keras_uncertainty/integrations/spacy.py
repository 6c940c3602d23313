"""The spaCy component `kuz`. Needs the `spacy` extra, with which spaCy finds it by that name."""

from keras_uncertainty.errors import import_extra
from keras_uncertainty.inference import Assessment, Detector
from keras_uncertainty.inference.assessing import assess
from keras_uncertainty.manifest import check_threshold
from keras_uncertainty.spans import Cue
from keras_uncertainty.spans import Span as TextSpan

import_extra("spacy", "spacy")

from spacy.language import Language  # noqa: E402
from spacy.tokens import Doc, Span  # noqa: E402

__all__ = ["HedgeComponent"]

_FLAGS = ("is_uncertain", "is_negated", "is_conditional")


class HedgeComponent:
    """Marks each entity as uncertain, negated or conditional, and lists the document's cues.

    It sets `span._.is_uncertain`, `is_negated` and `is_conditional`. `doc.spans["cues"]` gets the
    cues of all kinds, labelled by kind, and `doc.spans["scopes"]` their scopes, in the same order.

    Args:
        span_key: Assess `doc.spans[span_key]` too, besides `doc.ents`.
    """

    def __init__(self, detector: Detector, span_key: str | None = None) -> None:
        self.detector, self.span_key = detector, span_key
        detector.assess("", [])  # That refuses a model without scopes now.

    def __call__(self, doc: Doc) -> Doc:
        for name in _FLAGS:  # Here, as a worker process of `nlp.pipe` has none of them at first.
            if not Span.has_extension(name):
                Span.set_extension(name, default=False)
        text = doc.text
        targets = [span for span in (*doc.ents, *doc.spans.get(self.span_key, ())) if span.text]
        predictions = self.detector.predict_prose(text)
        places = [(span.start_char, span.end_char) for span in targets]
        for span, found in zip(targets, assess(text, places, predictions), strict=True):
            for name, value in zip(_FLAGS, _flags(found), strict=True):
                span._.set(name, value)

        cues = [cue for p in predictions for cue in (*(p.cues or ()), *(p.other_cues or ()))]
        cues.sort(key=lambda cue: cue.start)
        doc.spans["cues"] = [_span(doc, cue, cue) for cue in cues]
        doc.spans["scopes"] = [_span(doc, cue.scope or cue, cue) for cue in cues]
        return doc


def _flags(found: Assessment) -> tuple[bool, bool, bool]:
    return found.uncertain, found.negated, found.conditional


def _span(doc: Doc, place: TextSpan, cue: Cue) -> Span:
    span = doc.char_span(place.start, place.end, cue.kind or "", alignment_mode="expand")
    assert span is not None
    return span


@Language.factory(
    "kuz",
    default_config={
        "model": None,
        "kinds": None,
        "rules": None,
        "threshold": None,
        "span_key": None,
    },
)
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    kinds: list[str] | None,
    rules: str | None,
    threshold: float | None,
    span_key: str | None,
) -> HedgeComponent:
    detector = Detector.load(model, kinds=kinds, rules=rules)
    if threshold is not None:
        check_threshold(threshold)
        detector.threshold = threshold
    return HedgeComponent(detector, span_key)
