import pytest
from hypothesis import given
from hypothesis import strategies as st

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.prose import WINDOW, split_sentences

PARAGRAPH = [
    "Li et al. (2003) saw it in Fig. 2\r\n(p < 0.05).",
    "The café 😀 may be\nclosed.",
    "Is it?",
]


def test_abbreviations_wrapped_lines_and_headings():
    text = "  Results\n \n" + "\n".join(PARAGRAPH) + "\r\n\r\nMethods"
    assert [found for _, found in split_sentences([text])] == ["Results", *PARAGRAPH, "Methods"]


@given(st.text(st.sampled_from('aB1.?!"( \n\r\t\x0c\x85\u2028\u2029\xa0。😀\ud800')) | st.text())
def test_sentences_are_all_of_the_text_but_white_space(text):
    position = 0
    for start, sentence in split_sentences([text]):
        assert start >= position
        assert not text[position:start].strip()
        position = start + len(sentence)
        assert text[start:position] == sentence == sentence.strip() != ""
    assert not text[position:].strip()


def test_a_long_document_splits_alike_however_it_arrives():
    text = " ".join(PARAGRAPH * 3000)
    assert len(text) > 3 * WINDOW
    whole = list(split_sentences([text]))
    assert [sentence for _, sentence in whole] == PARAGRAPH * 3000
    assert list(split_sentences(text.splitlines(keepends=True))) == whole


def test_an_endless_sentence_is_refused_at_once():
    with pytest.raises(KuzError, match="more than 100,000 characters"):
        next(split_sentences(iter(lambda: "word " * 100, None)))


def test_the_detector_gives_offsets_into_the_document():
    text = " ".join(PARAGRAPH)
    _, found, _ = Detector.load().predict_prose(text, source="a.txt")
    assert (found.source, text[found.start : found.end]) == ("a.txt", PARAGRAPH[1])
    [cue] = found.cues
    assert text[cue.start : cue.end] == cue.text
    assert "may" in cue.text
