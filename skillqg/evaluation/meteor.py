"""METEOR, from NLTK, with whichever WordNet this machine has."""

import io
import warnings
from functools import cache
from pathlib import Path
from typing import Any

import nltk
from nltk.corpus.reader.wordnet import WordNetCorpusReader
from nltk.translate.meteor_score import single_meteor_score

from skillqg.errors import SkillQGError

_SYSTEM_WORDNET = Path("/usr/share/wordnet")
_LEXICAL_FILES = 45


class _SystemWordNet(WordNetCorpusReader):  # type: ignore[misc]
    """Debian's package lacks two files that NLTK reads at the start and synonyms do not need."""

    def open(self, file: str) -> Any:
        if file == "lexnames":
            return io.StringIO("".join(f"{n} {n} 0\n" for n in range(_LEXICAL_FILES)))
        return super().open(file)

    def map_wn(self, version: str = "wordnet") -> None:
        return None


@cache
def wordnet() -> Any:
    if (_SYSTEM_WORDNET / "data.noun").exists():
        nltk.data.path.append(str(_SYSTEM_WORDNET))
        # It warns that it has no other languages.
        with warnings.catch_warnings(action="ignore"):
            return _SystemWordNet(str(_SYSTEM_WORDNET), None)
    try:
        nltk.corpus.wordnet.ensure_loaded()
    except LookupError:
        raise SkillQGError(
            "METEOR needs WordNet; run: python -m nltk.downloader wordnet "
            "(or install Debian's wordnet-base, or leave meteor out of --metrics)"
        ) from None
    return nltk.corpus.wordnet


def meteor(prediction: str, reference: str) -> float:
    ours, theirs = map(nltk.wordpunct_tokenize, (prediction, reference))
    return float(single_meteor_score(theirs, ours, wordnet=wordnet()))
