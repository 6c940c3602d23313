import pytest
from hypothesis import given
from hypothesis import strategies as st

from keras_uncertainty import KuzError
from keras_uncertainty.documents import read_document
from tests.documents.conftest import texts

SOURCE = """---
title: Maybe
---
# The *pump* #

- [The pump](#the-pump)

<!-- It might be a comment. -->
See the [docs](https://example.org/maybe.html) maybe, or <https://example.org/a%20b>.
Call `maybe()` for R&amp;D\\*, at www.example.org/perhaps.[^1] ![It could be](a.png)

```python
maybe = True
```

    perhaps = 1

> It **may
> leak** for $5 or $6, as $x_1$ is ***high***.

1. The pump was replaced
2. The valve may be leaking
   - [x] A seal, <code>perhaps</code>

| Part | State |
|---|---|
| a \\| b | 12 |
| may | may |

<details><summary>More &amp; more</summary>
<pre>might</pre><p>It is <b>old</b>.</p></details>

[^1]: A note.

[docs]: https://example.org/possibly
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_prose_alone_with_offsets_into_the_file(read, line_end):
    source = SOURCE.replace("\n", line_end)
    found = read("a.md", "\ufeff" + source)
    assert texts(found) == [
        "The pump",
        "See the docs maybe, or [link].",
        "Call [code] for R&D*, at [link].",
        "It may leak for $5 or $6, as [formula] is high.",
        "The pump was replaced",
        "The valve may be leaking",
        "A seal, [code]",
        *["Part", "State", "a | b", "may", "may"],
        *["More & more", "It is old.", "A note."],
    ]

    def origin(sentence, words):
        start = sentence.text.index(words)
        return sentence.locate(start, start + len(words))

    assert origin(found[1], "maybe")[0] == source.index(" maybe,") + 1
    assert source[slice(*origin(found[2], "[code] for R&D*"))] == "`maybe()` for R&amp;D\\*"
    assert source[slice(*origin(found[3], "may leak"))] == f"may{line_end}> leak"
    assert [s.start - source.index("| may") for s in found[10:12]] == [2, 8]
    assert {sentence.section for sentence in found} == {"The pump"}


_PIECES = [
    *"*_`[]()<>|\\#-$~!:\t\n",
    *("\n\n", " ", "    ", "> ", "1. ", "Q", "Z.", "&amp;", "<b>", "<p>", "[^1]", "[^1]: "),
    *("\n|-|-|\n", "\r\n", "\xa0", "\x0c", "](x)", "**", "<!--", "-->", "\n===\n"),
]


@given(st.lists(st.sampled_from(_PIECES), max_size=40).map("".join))
def test_every_letter_leads_back_to_itself(tmp_path_factory, source):
    path = tmp_path_factory.getbasetemp() / "any.md"
    path.write_bytes(source.encode())
    starts = []
    for sentence in read_document(path):
        for index, character in enumerate(sentence.text):
            if character in "QZ":
                start, end = sentence.locate(index, index + 1)
                assert source[start:end] == character
                starts.append(start)
    assert starts == sorted(set(starts))


def test_a_reference_list_ends_at_the_next_heading_of_its_level(read):
    source = "## References\n\nDoe 2011\n\n### Books\n\nRoe 2012\n\n## Appendix\n\nIt is here."
    assert texts(read("a.md", source)) == ["Appendix", "It is here."]


def test_nesting_that_the_parser_would_drop_is_refused(read):
    assert texts(read("a.md", ">" * 90 + " It is deep.")) == ["It is deep."]
    with pytest.raises(KuzError, match="nests"):
        read("a.md", ">" * 120 + " It is deep.")
