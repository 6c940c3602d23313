from lxml import html

from keras_uncertainty import Prediction
from keras_uncertainty.report import marked_sentence
from tests.report.samples import MARKUP, predicted


def drawn(prediction):
    """Return the sentence with its marks as plain characters."""
    root = html.fragment_fromstring(marked_sentence(prediction), create_parent="p")
    for element in root.iterfind(".//*[@data-cue]"):
        if element.tag == "span":
            side = "[" if "open" in element.classes else "]"
            element.text = side + element.get("data-cue")
        elif element.get("data-tag"):
            element.tail = f"/{element.get('data-tag')}{element.tail or ''}"
    return root.text_content()


def test_scopes_nest():
    found = predicted(
        "We believe it may leak.",
        ("believe", "belief", 0.7, "believe it may leak"),
        ("may", "possibility", 0.9, "it may leak"),
    )
    assert drawn(found) == "We [0believe/B [1it may/P leak]1]0."


def test_scopes_cross_and_cues_overlap():
    found = predicted(
        "Some might say no more.",
        ("Some might", "weasel", 0.7, "Some might say"),
        ("might say", "possibility", 0.9, "might say no"),
    )
    assert drawn(found) == "[0Some [1might/W say/P]0 no]1 more."


def test_a_sentence_without_cues_is_marked_whole_if_it_is_uncertain():
    assert drawn(Prediction("Who knows.", 0.8, 1, False)) == "Who knows./H"
    assert marked_sentence(Prediction("It is.", 0.1, 0, False)) == "It is."


def test_text_and_the_names_of_kinds_stay_text():
    found = predicted(f"It may\n{MARKUP}\x1b\u202e\ud800", ("may", MARKUP, 0.9, None))
    root = html.fragment_fromstring(marked_sentence(found))
    assert [element.tag for element in root.iter()] == ["span", "mark"]
    assert root.text_content() == rf"It may {MARKUP}\x1b\u202e\ud800"
    assert root[0].get("data-kind") == MARKUP
