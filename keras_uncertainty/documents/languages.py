"""The codes that name a language, for sentence splitting."""

import locale
import re

from keras_uncertainty.errors import KuzError

ENGLISH = "en"
#: sentencex takes any other code for English without a word, so a slip has to be caught here.
_CODES = frozenset(name.partition("_")[0] for name in locale.locale_alias.values() if "_" in name)


def language_code(language: str | None) -> str:
    """Return the plain code of a language: `"pt-BR"` is `"pt"`, and `None` is English."""
    if language is None:
        return ENGLISH
    code = re.split("[-_]", str(language).strip().lower())[0]
    if code not in _CODES:
        raise KuzError(
            f"Unknown language {language!r}. Give its two-letter code, such as en, es or de."
        )
    return code
