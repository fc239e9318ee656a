"""Comparing texts by their words."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

# An apostrophe splits a word, so that "Mara's" holds "Mara".
WORD = re.compile(r"[^\W_]+")

FUNCTION_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but
    by can could d did do does doing for from had has have having he her here hers herself him
    himself his how i if in into is it its itself just ll m may me might must my myself of off on
    once one or other our out over re s shall she should so some such t than that the their them
    themselves then there these they this those through to too until up upon us ve very was we were
    what when where which while who whom whose why will with would you your""".split()
)

QUESTION_WORDS = frozenset("what when where which who whom whose why how".split())
AUXILIARY_WORDS = frozenset(
    """am are can could did do does had has have is may might must shall should was were will
    would""".split()
)
# A phrase that stops at one of these was cut off.
CANNOT_END = frozenset("a an the and or but because his their its".split())

# Past forms that no suffix rule leads back to the verb of a "did" question.
_IRREGULAR = dict(
    pair.split(":")
    for pair in """ate:eat became:become began:begin bit:bite blew:blow bought:buy broke:break
    brought:bring built:build came:come caught:catch chose:choose crept:creep drank:drink drew:draw
    drove:drive dug:dig fed:feed fell:fall felt:feel fled:flee flew:fly forgot:forget fought:fight
    found:find gave:give given:give gone:go got:get grew:grow heard:hear held:hold hid:hide
    hung:hang kept:keep knew:know known:know laid:lay led:lead left:leave lost:lose made:make
    meant:mean met:meet paid:pay ran:run rang:ring rode:ride rose:rise said:say sang:sing sank:sink
    sat:sit saw:see seen:see sent:send shook:shake shot:shoot slept:sleep sold:sell sought:seek
    spent:spend spoke:speak sprang:spring stole:steal stood:stand struck:strike swam:swim
    taken:take taught:teach thought:think threw:throw told:tell took:take understood:understand
    went:go wept:weep woke:wake won:win wore:wear written:write wrote:write""".split()
)
_SUFFIX = re.compile(r"(?<=...)(?:ing|ed|es|(?<!s)s|e)\Z|(?<=\A.[^e]e)d\Z")


def words(text: str) -> list[str]:
    return WORD.findall(text.lower())


def question_word(question: str) -> str:
    return next((word for word in words(question) if word in QUESTION_WORDS), "other")


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """A key that the inflections of a lower-case word share. It need not be a word."""
    word = _SUFFIX.sub("", _IRREGULAR.get(word, word))
    if len(word) > 3 and word[-1] == word[-2] and word[-1].isalpha():
        return word[:-1]
    return word[:-1] + "i" if word.endswith("y") else word


def stems(text: str) -> list[str]:
    return [stem(word) for word in words(text)]


def content_stems(text: str) -> list[str]:
    return [stem(word) for word in words(text) if word not in FUNCTION_WORDS]


def topic_stems(question: str) -> list[str]:
    """A question's content, without the words that only frame it, as "happened" does."""
    return [each for each in content_stems(question) if each not in _FRAMING_STEMS]


_FRAMING_STEMS = frozenset(
    stems("ask called decide feel happen kind like many mean much name need say see tell think try")
    + stems("type use want year claim compare differ effect evidence example likely main result")
    + stems("show support term view")
)


def overlap_f1(first: Sequence[str], second: Sequence[str]) -> float:
    shared = (Counter(first) & Counter(second)).total()
    return 2 * shared / (len(first) + len(second)) if shared else 0.0


def subsequence_f1(first: Sequence[str], second: Sequence[str]) -> float:
    """Like `overlap_f1`, but the shared words must come in the same order."""
    lengths = [0] * (len(second) + 1)
    for word in first:
        diagonal = 0
        for column, other in enumerate(second, 1):
            longest = diagonal + 1 if word == other else max(lengths[column], lengths[column - 1])
            diagonal, lengths[column] = lengths[column], longest
    return 2 * lengths[-1] / (len(first) + len(second)) if lengths[-1] else 0.0


def coverage(part: Sequence[str], whole: Sequence[str]) -> float:
    """The share of the distinct words of `part` that `whole` has."""
    distinct = set(part)
    return len(distinct.intersection(whole)) / len(distinct) if distinct else 0.0
