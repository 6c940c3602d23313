"""Where sentences end within a paragraph: sentencex's answer, with corrections.

sentencex never ends a sentence between quote marks, between brackets or within a numbered item,
however long that is, so one stray mark would join a whole page. It is shown none of them here.
"""

import re
from collections.abc import Iterator
from itertools import accumulate

from keras_uncertainty.documents.languages import ENGLISH

#: No sentence ends within brackets that hold at most this many characters.
MAX_ASIDE = 100

_HIDDEN = re.compile(r"""[^\S ]|["'`´“”„‟‘’‚«»‹›()\[\]{}<>「」『』《》（）*•:\ud800-\udfff-]""")
_APOSTROPHE = re.compile(r"['’](?<=\w.)(?=\w)")
_ASIDE = re.compile(rf"\([^()]{{1,{MAX_ASIDE}}}\)|\[[^\[\]]{{1,{MAX_ASIDE}}}\]")
#: Where a sentence may end: a final mark, what closes with it, and citations such as `[3]`.
_CANDIDATE = re.compile(
    r"""
    (?=[.!?…。！？।؟])(?:
    (?P<mark>(?<![.!?…])[.!?…]++)
    (?P<closers>["'”’»)\]*_]*+\.?)
    (?P<citation>(?:\[(?:\d[\d,–\ -]{0,20}|[a-z]+\ needed)\])++
        | (?:(?<=[a-z)\]%][.])|(?<=\ (?:19|20)\d\d[.]))\d{1,3}(?:[,–-]\d{1,3})*+
        | (?<=["”])\d{1,3} | [⁰¹²³⁴-⁹]++)?
    (?=(?:\s++|(?<=[a-z]{2}[.!?])(?=[A-Z][a-z]+\ ))(?P<openers>["'“‘«(\[*_]*+)(?P<next>\S{1,40}))
    | [。！？।؟]+[」』”]*)
    """,
    re.VERBOSE,
)
#: What closes with a final mark in other languages: „so.“, »so.« or « so. »
_AFTER_MARK = re.compile(r"""(?P<closers>["'“”‘’«»)\]」』*_]*+(?:\s»(?=\s|$))?)\s*+(?P<next>\S)""")
_OPENERS = "([\"'“‘"
#: A figure's panel, as in "(b) The second trial.", after its bracket.
_PANEL = re.compile(r"[a-h]\)$")
_NUMBER = re.compile(r"[\W\d]|[A-Z]\d|[IVX]+\b")
#: A unit, a variable, a word in brackets, or the end of a compound.
_LAST_WORD = re.compile(r"^(?:[a-uw-z]|hrs?|min|mM|pH)$|[)\]]$|[^\W\d_]{2}[-/]\w{1,3}$")
_LIST_NUMBER = re.compile(r"(?:#+ )?(?:\d{1,3}(?:\.\d{1,3})*|[a-zA-Z]|[IVX]{1,4})")


def _any_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


#: Abbreviations that sentencex lacks, or that it trusts only before a lower-case word.
_ABBREVIATIONS = _any_of(
    """abbr al art avg ca ch chap dept eq eqs esp est et etc excl fig figs incl max min no
    nos p para pp pt ref refs resp sec sect seq sp spp ssp ste subsp suppl tab temp var ver vol vols
    wt yr yrs"""
)
#: These never end a sentence.
_NEVER_LAST = _any_of("approx cf e.g i.e viz vs")
_TITLES = _any_of("Capt Dr Drs Gov Lt Messrs Mr Mrs Ms Mt Prof Rev Sen Sgt")
#: After one of these nouns, a capital letter is a name such as "vitamin D", and not an initial.
_LETTERED = _any_of(
    """annex appendix category class complex cyclin exhibit factor
    figure grade group hepatitis influenza kappa kinase model option panel part phase plan protein
    schedule section series stage table type vitamin war"""
)


def sentence_ends(paragraph: str, language: str = ENGLISH) -> Iterator[int]:
    """Yield the offset at which each sentence ends, the last one included."""
    if language != ENGLISH:
        yield from _ends_in_other_language(paragraph, language)
    elif candidates := list(_CANDIDATE.finditer(paragraph)):
        proposed = _library_ends(paragraph, candidates)
        asides = _within_asides(paragraph)
        start = 0
        for candidate in candidates:
            if candidate.start() in asides:
                continue
            before = paragraph[max(start, candidate.start() - 60) : candidate.start()].lstrip()
            if _is_end(candidate, before, candidate.end("mark") in proposed):
                start = candidate.end()
                yield start
    yield len(paragraph)


def _library_ends(paragraph: str, candidates: list[re.Match[str]]) -> set[int]:
    """Return the offsets just after the marks at which sentencex ends a sentence."""
    shown, done = [], 0
    for candidate in candidates:
        if candidate["citation"] or candidate["closers"]:
            start, end = candidate.end("mark"), candidate.end()
            shown += [paragraph[done:start], " " * (end - start)]
            done = end
    return _segment("".join(shown) + paragraph[done:], ENGLISH)


def _ends_in_other_language(paragraph: str, language: str) -> Iterator[int]:
    """Yield sentencex's ends, with only those corrections that need no English word list."""
    asides, start = _within_asides(paragraph), 0
    for mark_end in sorted(_segment(paragraph, language)):
        after = _AFTER_MARK.match(paragraph, mark_end)
        if not after or mark_end <= start or mark_end - 1 in asides:
            continue
        goes_on = after["next"] in ",;:.)" or (after["closers"] and after["next"].islower())
        if not goes_on and not _LIST_NUMBER.fullmatch(paragraph[start : mark_end - 1].strip()):
            start = after.end("closers")
            yield start


def _segment(text: str, language: str) -> set[int]:
    """Return where sentencex ends sentences, when it sees no quote marks and no brackets."""
    from sentencex import segment

    # A letter stands for an apostrophe, or the end of "don't." would look like an initial.
    text = _APOSTROPHE.sub("x", text).replace("…", ".")
    parts = segment(language, _HIDDEN.sub(" ", text))
    starts = accumulate(map(len, parts), initial=0)
    return {start + len(part.rstrip()) for start, part in zip(starts, parts, strict=False)}


def _within_asides(paragraph: str) -> set[int]:
    """Return the offsets within short asides, less each one's last character."""
    offsets: set[int] = set()
    for aside in _ASIDE.finditer(paragraph):
        start, end = aside.span()
        is_sentences = aside[0][-2] in ".!?" and paragraph[max(start - 2, 0) : start][:1] in ".!?"
        if not is_sentences:
            offsets.update(range(start, end - 2))
    return offsets


def _is_end(candidate: re.Match[str], before: str, is_proposed: bool) -> bool:
    """Return whether a sentence ends here, given its last characters and sentencex's answer."""
    mark, closers, citation, openers, following = candidate.groups()
    if not mark:  # The final mark of another script.
        return True
    noun, word = ["", "", *before.rsplit(None, 2)][-2:]
    word = word.lstrip(_OPENERS)
    if following[0] in ",;:.)" or word.lower() in _NEVER_LAST or word in _TITLES:
        return False
    if mark == "." and (not before or _LIST_NUMBER.fullmatch(before)):
        return False
    is_abbreviation = mark == "." and not closers and word.lower() in _ABBREVIATIONS
    if following[0].islower() and not (openers and _PANEL.match(following)):
        is_plain = mark == "." or before.islower()
        is_plain = is_plain and not (closers or citation or openers or is_abbreviation)
        return is_proposed and is_plain and "." not in word
    if is_abbreviation and (openers or citation or _NUMBER.match(following)):
        return False
    if is_proposed:
        return True
    # sentencex takes these words for initials or abbreviations.
    is_lettered = len(word) == 1 and noun.lower() in _LETTERED
    is_last_word = is_lettered or bool(_LAST_WORD.search(word)) or bool(closers and not openers)
    return following[0].isupper() and is_last_word
