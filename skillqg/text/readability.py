"""How hard a text is to read."""

import re
import unicodedata
from functools import lru_cache

from skillqg.text.sentences import sentence_spans

# "don't" is one word here, and so is "3,000.5".
_WORD = re.compile(r"[^\W_]+(?:(?:['’]|(?<=\d)[.,](?=\d))[^\W_]+)*")
_VOWELS = re.compile(r"[aeiouy]+")
# An "e" that is written but not said: "make", "makes", "walked", "lately", "league".
_SILENT = re.compile(
    r"""(?: [aeiouy][^aeiouy]*(?<![^aeiouyl]l)(?<![^aeiouyr]r)(?<=[^aeiouy])
            (?: e\Z | (?<![td])ed\Z | (?<![cgsxz])(?<![cs]h)es\Z
              | e(?=(?:ly|ful|fully|less|ness|ments?)\Z) )
          | [aeiouy].*[gq]ue[sd]?\Z | \A(?:some|there|where|home|fore)(?=[^aeiouydrsn])
          | ically\Z | \Aevery )""",
    re.VERBOSE,
)
# Two syllables in one run of vowels, or one in none: "giant", "being", "video", "prism", "didn't".
_EXTRA = re.compile(
    r"""(?<![cst])i[ao](?![nu])|(?<![cstgln])io[nu]|(?<![cst])ian|iat|iu|(?<![qg])ua|(?<![gp])eo(?!u)
        |[aeiouy]ing|[aeiou]y[aou]|[aeiouy][^aeiouy]+(?:ea|ier|iest)s?\Z|iet|scien|creat(?!u)
        |(?:s|th)ms?\Z|[dszlv]n't\Z""",
    re.VERBOSE,
)


@lru_cache(maxsize=1 << 16)
def syllables(word: str) -> int:
    """By English spelling. A number counts as one."""
    letters = unicodedata.normalize("NFKD", word.lower().replace("’", "'")[:64])
    plain = letters.encode("ascii", "ignore").decode().removesuffix("'s")
    said = len(_VOWELS.findall(plain)) + len(_EXTRA.findall(plain))
    return max(1, said - bool(_SILENT.search(plain)))


def reading_grade(text: str) -> float:
    """The Flesch-Kincaid grade: roughly a US school year. To one decimal, and never below 0."""
    if not (words := _WORD.findall(text)):
        return 0.0
    words_a_sentence = len(words) / len(sentence_spans(text))
    syllables_a_word = sum(map(syllables, words)) / len(words)
    return max(0.0, round(0.39 * words_a_sentence + 11.8 * syllables_a_word - 15.59, 1))
