"""The tokeniser. `graph_tokenizer` is its twin in TensorFlow ops."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from keras_uncertainty.text.replacements import cased_replacements, default_replacements

#: A sentence is scored on this many tokens, and flagged as truncated if it has more.
MAX_TOKENS = 1024
#: After an apostrophe, these go on with the word, as in "didn't". An "s" is a token of its own.
CONTRACTION_LETTERS = "a-rt-zA-RT-Z"
#: The letters, vowel signs and digits of the scripts that put spaces between words.
_WORD_CHARACTERS = (
    "a-z0-9þħŋ\u0250-\u02af"  # Latin, with the letters that have no plainer form
    "α-ω"  # Greek
    "а-я\u0450-\u0481\u048a-\u052f"  # Cyrillic
    "\u0561-\u0587\u10d0-\u10fa"  # Armenian and Georgian
    "\u05b0-\u05bd\u05c1\u05c2\u05d0-\u05f2"  # Hebrew
    "\u0620-\u0669\u066e-\u06d3\u06d5\u06f0-\u06f9"  # Arabic, with Persian and Urdu
    "\u0900-\u0963\u0966-\u0df3"  # The scripts of India and Sri Lanka, less the danda
    "\u1200-\u135a\uac00-\ud7a3"  # Ethiopic and Hangul
)


class Token(NamedTuple):
    """A token's plain form, and its `[start, end)` code points in the text as it was given."""

    text: str
    start: int
    end: int


class Tokenizer:
    """Splits text into lower-case, accent-free words and single other characters.

    1. Each character that is a key of `replacements` is replaced.
    2. A token is a longer key of `replacements`, which is then replaced too; else a run of
       `word_characters`; else any one character but the space.

    A `cased` tokeniser keeps Latin capitals, and keeps a contraction in one piece.

    The character class is spelled out because Python and RE2 disagree on `\\w` and `\\s`.

    Example:
        >>> Tokenizer().split("“Café” -LRB-maybe-RRB-")
        ['"', 'cafe', '"', '(', 'maybe', ')']
        >>> Tokenizer(cased=True).split("May's son didn’t")
        ['May', "'s", 'son', "didn't"]
    """

    def __init__(
        self,
        replacements: Mapping[str, str] | None = None,
        word_characters: str = _WORD_CHARACTERS,
        *,
        cased: bool = False,
    ) -> None:
        if replacements is None:
            replacements = cased_replacements() if cased else default_replacements()
        if cased and "A-Z" not in word_characters:
            word_characters = f"A-Z{word_characters}"
        self.replacements = dict(replacements)
        self.cased = cased
        self.word_characters = word_characters
        self.characters = {ord(k): v for k, v in self.replacements.items() if len(k) == 1}
        self.names = {k: v for k, v in self.replacements.items() if len(k) > 1}
        word = f"[{word_characters}]+"
        if cased:
            word += rf"(?:'[{CONTRACTION_LETTERS}][{word_characters}]*)*|'[sS]\b"
        self.pattern = "|".join([*map(re.escape, self.names), word, "[^ ]"])
        self._regex = re.compile(self.pattern, re.ASCII)
        # `translate` raises and catches an exception for each character that its table lacks.
        self._table = {code: chr(code) for code in range(128)} | self.characters
        self._resized = {chr(code) for code, plain in self.characters.items() if len(plain) != 1}

    def plain(self, text: str) -> str:
        """Return the text with its single characters replaced."""
        return text.translate(self._table)

    def split(self, text: str) -> list[str]:
        """Return the tokens' plain forms."""
        found = self._regex.findall(self.plain(text))
        return (
            found if self.names.keys().isdisjoint(found) else [self.names.get(t, t) for t in found]
        )

    def offsets(self, text: str) -> list[tuple[int, int]]:
        """Return the `[start, end)` code points of each token."""
        spans = list(map(re.Match.span, self._regex.finditer(self.plain(text))))
        if self._resized.isdisjoint(text):
            return spans
        pieces = (self._table.get(ord(character), character) for character in text)
        origins = [index for index, piece in enumerate(pieces) for _ in piece] + [len(text)]
        # A token reaches up to the next character that survives, so that it keeps its accents.
        return [(origins[start], max(origins[end], origins[end - 1] + 1)) for start, end in spans]

    def tokenize(self, text: str) -> list[Token]:
        """Return the tokens with their offsets."""
        pairs = zip(self.split(text), self.offsets(text), strict=True)
        return [Token(word, start, end) for word, (start, end) in pairs]

    def get_config(self) -> dict[str, Any]:
        """Return the JSON form that a manifest stores."""
        return {
            "word_characters": self.word_characters,
            "cased": self.cased,
            "replacements": self.replacements,
        }

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        cased = config.get("cased", False)
        return cls(config["replacements"], config["word_characters"], cased=cased)
