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


#: Each case is a text, with `|` where a sentence ends.
CASES = [
    'The pipe is 5" wide.| It is steel.| It may rust.| It is 3" long.',
    '"The mill closed in 1920.| It may reopen next year.| The roof is new."',
    "(The mill closed.| It may reopen.)| The roof (rebuilt in 1920. See below) is new.",
    '"Is it safe?" she asked.| "It may be."| Nobody knew.',
    "1. The pump was replaced|\n2. The valve may be leaking|\n3. The tank is full",
    "- The pump was replaced|\n- The valve may be leaking|\n- the tank is full",
    "We saw two faults in the old pump house:|\n* a leak, which may\n  get worse|\n* rust",
    "There are two faults: 1) It leaks.| That may get worse.| 2) It is rusty.| It is old.",
    "The number of pumps in the old house was\n12. |It may rise again before the year is out.",
    "Results|\nThe old pump in the cellar may leak.|\nMethods|\nWe looked at it for a week.",
    "The pump was mended in the spring by a man from Leeds called\nJohn Smith, who may come again.",
    "It was mended by\nJohn Smith, who may come again in the spring if the valve leaks.",
    "Doe et al. [2011] suggested that it leaks.| So did Roe et al. (2012).",
    "Bacillus sp. strain 4 grew in approx. 3 days.",
    "It lowers blood pressure.12| It may harm the liver.3,4| The trial ended.",
    'It may leak.[1][2]| He said "it is dry."[3]| It is 3.5 m long.',
    "They took vitamin D.| Bone loss may have slowed.| Ms. Doe and J. Smith agree.",
    "It peaked at 24 h.| Cells may die (panel B).| Most live.",
    "I can't.| Ann may, as it is Bob's.| Cy won’t.| Dee might.",
    "**It may rain.**| It rained in 2010.4| It may be…| Or not.",
    "Title|\n=====|\nIt may rain.",
    "it rains.| we may stay.| do you mind?| good",
    "雨です。|晴れです。",
]


def sentences(text):
    return [sentence for _, sentence in split_sentences([text])]


@pytest.mark.parametrize("case", CASES)
def test_where_sentences_end(case):
    assert sentences(case.replace("|", "")) == [part.strip() for part in case.split("|")]


@pytest.mark.parametrize(("opener", "closer"), ['""', "''", "“”", "‘’", "()", "[]", "«»", "``"])
def test_no_quote_mark_or_bracket_joins_sentences(opener, closer):
    text = f"It is {opener}old. " + "The pump may leak. " * 20 + f"It is new{closer} now."
    assert len(sentences(text)) == 22


def test_paragraphs_need_no_empty_lines():
    lines = ["The Old Mill", "It may reopen. " * 20 + "See the plan", "History", "It closed."] * 3
    assert sentences("\n".join(lines)) == sentences("\n\n".join(lines))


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


def test_lists_and_headings_split_alike_at_the_edge_of_a_window():
    part = "\n\n".join(CASES).replace("|", "") + "\n\n"
    assert sentences(part * 150) == sentences(part) * 150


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
