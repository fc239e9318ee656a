"""The sentences that support a pair."""

from skillqg.text.locate import find_phrase, relevance
from skillqg.text.sentences import Span, sentence_spans

_MOST_SENTENCES = 3
# A further sentence must add this much relevance to be part of the evidence.
_SENTENCE_COST = 0.15
_LEAD_IN_CHARACTERS = 300


def find_evidence(passage: str, question: str, answer: str) -> Span:
    """The shortest run of sentences that holds the most of the answer and of the question."""
    sentences = sentence_spans(passage)
    runs = [
        (Span(first.start, last.end), extra)
        for index, first in enumerate(sentences)
        for extra, last in enumerate(sentences[index : index + _MOST_SENTENCES])
    ]
    spans, quotes = [span for span, _ in runs], find_phrase(passage, answer)
    scores = [
        of_answer
        + of_question
        + any(span.start <= quote.start and quote.end <= span.end for quote in quotes)
        - _SENTENCE_COST * extra
        for (span, extra), of_answer, of_question in zip(
            runs,
            relevance(passage, spans, answer),
            relevance(passage, spans, question),
            strict=True,
        )
    ]
    return spans[scores.index(max(scores))]


def with_lead_in(passage: str, evidence: Span) -> Span:
    """With the sentences before it, which say whom its pronouns and speeches belong to."""
    start = evidence.start
    for sentence in reversed(sentence_spans(passage[:start])):
        start = sentence.start
        if evidence.end - start >= _LEAD_IN_CHARACTERS:
            break
    return Span(start, evidence.end)
