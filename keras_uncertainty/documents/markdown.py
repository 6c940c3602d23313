"""Markdown, through markdown-it-py: CommonMark with tables, footnotes, formulas and front matter.

The library tells the lines of each block but no positions within them, so a rule of ours leaves a
token with the parser's position before each step.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markdown_it.utils import EnvType
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from keras_uncertainty.documents.binary import refuse_binary
from keras_uncertainty.documents.files import MEGABYTE, decode, read_bytes
from keras_uncertainty.documents.paragraph import CODE, FORMULA, LINK, Paragraph
from keras_uncertainty.documents.sentence import Role
from keras_uncertainty.errors import KuzError

MAX_BYTES = 10 * MEGABYTE
#: The parser drops what lies deeper than this. A level of a list counts twice.
_MAX_NESTING = 100

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_TOML_FRONT_MATTER = re.compile(r"\A\+\+\+\s*?\n.*?\n\+\+\+", re.DOTALL)
#: In a block of HTML: what holds no prose, and the tags that end a paragraph.
_HTML_BREAK = re.compile(
    r"<!--.*?(?:-->|\Z)|<[!?][^<>]*>|<(script|style|pre|nav|svg|textarea)\b.*?(?:</\1\s*>|\Z)"
    r"|</?(?:p|div|h[1-6]|li|d[dt]|t[dh]|summary|blockquote|(?:fig)?caption)\b[^<>]*>",
    re.DOTALL | re.IGNORECASE,
)
_CODE_TAG = re.compile(r"<(/?)(?:code|kbd|samp|tt|script|style)\b", re.IGNORECASE)
#: A task list's box, and the label of an alert.
_LABEL = re.compile(r"^\[(?:[ xX]|![A-Z]+)\]\s")
_STAND_INS = {"code_inline": CODE, "math_inline": FORMULA, "math_inline_double": FORMULA}


def read_paragraphs(path: Path, encoding: str) -> Iterator[Paragraph]:
    content = read_bytes(path, MAX_BYTES)
    refuse_binary(path, content[:512])
    source = "".join(decode(path, iter([content]), encoding))
    source = _TOML_FRONT_MATTER.sub(lambda match: re.sub(r"\S", " ", match[0]), source)
    line_starts = [0, *accumulate(map(len, _LINE.findall(source)))]
    env: EnvType = {}
    parents: list[Token] = []
    done = 0  # Where the last block's text ended in the file.
    for token in _parser().parse(source, env):
        if token.nesting > 0:
            parents.append(token)
            if len(parents) >= _MAX_NESTING:
                raise KuzError(f"{path} nests {_MAX_NESTING} lists or quotations. Check the file.")
        elif token.nesting < 0:
            parents.pop()
        elif token.type in ("inline", "html_block") and token.map and token.content.strip():
            role, level = _role(parents)
            # The parser took the backslash from each pipe within a cell.
            text = token.content.replace("|", r"\|") if role == "cell" else token.content
            places = _places(text, source, max(done, line_starts[token.map[0]]))
            done = places[-1]
            for start, end in _html_parts(text) if token.type == "html_block" else [(0, len(text))]:
                prose, origins = _prose(text[start:end], places[start:end], env)
                yield Paragraph(prose, role, level, origins=origins).substitute(_LABEL, "")


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING})
    parser.enable(["table", "strikethrough"]).use(front_matter_plugin)
    parser.use(footnote_plugin, inline=False, move_to_end=False)
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True)
    parser.inline.ruler.before("text", "position", _note_position)
    parser.core.ruler.disable(["inline", "text_join"])  # `_prose` parses each block's text.
    return parser


def _note_position(state: StateInline, silent: bool) -> bool:
    if not silent:
        state.push("position", "", 0).meta["at"] = state.pos
    return False


def _role(parents: list[Token]) -> tuple[Role, int]:
    tags = [parent.tag for parent in parents]
    if parents and parents[-1].type == "heading_open":
        return "heading", int(tags[-1][1])
    if "table" in tags:
        return "cell", 1
    return ("item" if "li" in tags else "text"), 1


def _places(text: str, source: str, start: int) -> list[int]:
    """Return the file's offset of each character of a block, which lacks indents and `>` marks."""
    places: list[int] = []
    for line in text.split("\n"):
        words = line.lstrip()
        start = source.index(words, start)
        places += [start] * (len(line) - len(words))
        places += range(start, start + len(words) + 1)  # One more, for the line's end.
        start += len(words)
    return places


def _html_parts(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for match in _HTML_BREAK.finditer(text):
        yield start, match.start()
        start = match.end()
    yield start, len(text)


def _prose(text: str, places: list[int], env: EnvType) -> tuple[str, list[tuple[int, int]]]:
    """Return a block's text without its markup, and the origin of each character."""
    tokens = _parser().inline.parse(text, _parser(), env, [])
    if _only_leads_within_the_page(tokens):
        return "", []
    parts: list[str] = []
    origins: list[tuple[int, int]] = []
    steps = iter([*(t.meta["at"] for t in tokens if t.type == "position"), len(text)])
    start, end, in_code = 0, next(steps), False
    for token in tokens:
        new = ""
        if token.type == "position":
            start, end = end, next(steps)
        elif token.type == "html_inline" and (tag := _CODE_TAG.match(token.content)):
            in_code = not tag[1]
            new = CODE if in_code else ""
        elif token.markup == "autolink":
            in_code = token.nesting > 0
            new = LINK if in_code else ""
        elif in_code:
            continue
        elif _is_verbatim(token) and (found := text.find(token.content, start, end)) >= 0:
            parts.append(token.content)
            origins += ((i, i + 1) for i in places[found : found + len(token.content)])
        elif token.type in ("text", "text_special"):  # An entity, such as `&ndash;`.
            new = token.content
        elif token.type.endswith("break") or token.content.lower().startswith("<br"):
            new = " "
        if new := _STAND_INS.get(token.type, new):
            parts.append(new)
            origins += [(places[start], places[end - 1] + 1)] * len(new)
    return "".join(parts), origins


def _is_verbatim(token: Token) -> bool:
    """Return whether the token's text stands in the file as it is. A lone backslash does."""
    return token.type == "text" or (token.type == "text_special" and token.content == token.markup)


def _only_leads_within_the_page(tokens: list[Token]) -> bool:
    """Return whether this is one link to an anchor, as the entries of a table of contents are."""
    outer = [t for t in tokens if t.level == 0 and t.type != "position"]
    return len(outer) == 2 and str(outer[0].attrs.get("href")).startswith("#")
