"""The component in a real spaCy pipeline."""

import subprocess
import sys

import pytest

spacy = pytest.importorskip("spacy")

TEXT = "She has a cough. There is no fever. It may be asthma. If the rash spreads, call us."


def pipeline(**config):
    nlp = spacy.blank("en")
    words = ("cough", "fever", "asthma", "rash")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "X", "pattern": word} for word in words])
    nlp.add_pipe("kuz", config=config)
    return nlp


def flags(doc):
    return {e.text: (e._.is_uncertain, e._.is_negated, e._.is_conditional) for e in doc.ents}


def test_entities_are_assessed_and_cues_are_spans():
    doc, empty = pipeline().pipe([TEXT, ""])
    assert flags(doc) == {
        "cough": (False, False, False),
        "fever": (False, True, False),
        "asthma": (True, False, False),
        "rash": (False, False, True),
    }
    cues = [(span.text, span.label_) for span in doc.spans["cues"] if span.label_ != "weasel"]
    assert cues == [("no", "negation"), ("may", "possibility"), ("If", "condition")]
    assert (doc.spans["scopes"][0].text, len(empty.spans["cues"])) == ("no fever", 0)


def test_a_saved_pipeline_loads_with_its_settings_and_without_importing_this_package(tmp_path):
    pipeline(model="fast", kinds=["belief"]).to_disk(tmp_path)
    code = "import spacy, sys; doc = spacy.load(sys.argv[1])(sys.argv[2]); "
    code += "print([(e._.is_uncertain, e._.is_negated) for e in doc.ents[1:3]])"
    output = subprocess.check_output([sys.executable, "-c", code, tmp_path, TEXT], text=True)
    assert output.strip() == "[(False, True), (False, False)]"
