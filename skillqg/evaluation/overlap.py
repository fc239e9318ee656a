"""Metrics that count shared words. All run from 0 to 1."""

import re
import string
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from rouge_score.rouge_scorer import RougeScorer
from rouge_score.tokenizers import DefaultTokenizer
from sacrebleu.metrics.bleu import BLEU

from skillqg.evaluation.metric import Array, Item, Metric
from skillqg.text.words import FUNCTION_WORDS, QUESTION_WORDS, WORD, overlap_f1

# Nema and Khapra's weights for SQuAD: of each kind of word, and of answerability against BLEU.
_KIND_WEIGHTS = {"entity": 0.41, "content": 0.36, "question": 0.20, "function": 0.03}
_ANSWERABILITY_WEIGHT = 0.66
_PUNCTUATION = str.maketrans("", "", string.punctuation)


class _RememberingTokenizer:
    """Stemming is most of ROUGE's time, and matching compares each text many times."""

    tokenize = staticmethod(lru_cache(maxsize=4096)(DefaultTokenizer(use_stemmer=True).tokenize))


_ROUGE = RougeScorer(["rougeL"], tokenizer=_RememberingTokenizer())


def rouge_l(prediction: str, reference: str) -> float:
    return float(_ROUGE.score(reference, prediction)["rougeL"].fmeasure)


@cache
def _bleu(order: int) -> BLEU:
    return BLEU(lowercase=True, max_ngram_order=order, effective_order=True)


def corpus_bleu(order: int) -> Metric:
    def statistics(items: Sequence[Item]) -> Array:
        found = (_bleu(order).sentence_score(i.prediction, i.references) for i in items)
        return np.array([(*s.counts, *s.totals, s.sys_len, s.ref_len) for s in found], dtype=float)

    def figure(sums: Array) -> Array:
        scores = (
            BLEU.compute_bleu(
                row[:order], row[order:-2], row[-2], row[-1], "exp", None, False, order
            )
            for row in sums.astype(int).tolist()
        )
        return np.array([each.score / 100 for each in scores])

    return Metric(f"BLEU-{order}", statistics, figure)


def _words_by_kind(question: str) -> dict[str, list[str]]:
    kinds: dict[str, list[str]] = {kind: [] for kind in _KIND_WEIGHTS}
    for place, written in enumerate(WORD.findall(question)):
        word = written.lower()
        if word in QUESTION_WORDS:
            kind = "question"
        elif word in FUNCTION_WORDS:
            kind = "function"
        else:
            kind = "entity" if word[0].isdigit() or (place and written[0].isupper()) else "content"
        kinds[kind].append(word)
    return kinds


def answerability(prediction: str, reference: str) -> float:
    """Each kind of word's F-score, weighted. A kind that neither question has counts as right."""
    ours, theirs = _words_by_kind(prediction), _words_by_kind(reference)
    if not any(ours.values()):
        return 0.0
    return sum(
        weight * (overlap_f1(ours[kind], theirs[kind]) if ours[kind] or theirs[kind] else 1)
        for kind, weight in _KIND_WEIGHTS.items()
    )


def q_bleu_4(prediction: str, reference: str) -> float:
    bleu = _bleu(4).sentence_score(prediction, [reference]).score / 100
    answerable = answerability(prediction, reference)
    return _ANSWERABILITY_WEIGHT * answerable + (1 - _ANSWERABILITY_WEIGHT) * bleu


def _answer_words(answer: str) -> list[str]:
    """As SQuAD compares answers: without case, punctuation or articles."""
    return re.sub(r"\b(?:an?|the)\b", " ", answer.lower().translate(_PUNCTUATION)).split()


def exact_match(prediction: str, reference: str) -> float:
    return float(_answer_words(prediction) == _answer_words(reference))


def word_f1(prediction: str, reference: str) -> float:
    shared = overlap_f1(_answer_words(prediction), _answer_words(reference))
    return shared or exact_match(prediction, reference)
