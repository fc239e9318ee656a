"""Whether a passage is English prose."""

import re
import unicodedata
from functools import cache
from typing import Any

from skillqg.text.words import FUNCTION_WORDS, words

_FEWEST_WORDS = 3
# About half of the words of English prose are function words; of an index, almost none.
_FEWEST_FUNCTION_WORDS = 0.1
_WORDS_TO_JUDGE_BY = 40
# No neighbouring language has these, so a tenth of them spares asking the identifier.
_ONLY_ENGLISH = frozenset("the and that with this which from they were have you his she it".split())
# The identifier errs on a few words, so it must all but rule English out.
_UNLIKELY = 0.001
_ACCENTS = re.compile("[\u0300-\u036f]")


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def reason_to_skip(text: str) -> str | None:
    found = words(text)
    # Chinese and Japanese put no spaces between their words.
    if len(found) < _FEWEST_WORDS and (text.isascii() or sum(map(len, found)) < 12):
        return "too short" if found else "empty"
    if 10 * sum(word in _ONLY_ENGLISH for word in found) >= len(found):
        return None
    share = sum(word in FUNCTION_WORDS for word in found) / len(found)
    if len(found) >= _WORDS_TO_JUDGE_BY and share < _FEWEST_FUNCTION_WORDS:
        return "not English prose"
    # The accents of a few borrowed words would outweigh the English around them.
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", text))
    return "not English prose" if dict(_identifier().rank(bare))["en"] < _UNLIKELY else None
