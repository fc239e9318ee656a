"""Eliciting knowledge in two steps: what to ask about (the focus), then what is known of it."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from skillqg.knowledge.pieces import Piece, Topic, ranked
from skillqg.knowledge.templates import TEMPLATES, Template
from skillqg.models.continuer import Continuation, Continuer
from skillqg.models.folder import KnowledgeSettings
from skillqg.models.parser import parse
from skillqg.models.tokenizer import Text
from skillqg.text.phrases import participants
from skillqg.text.words import content_stems

_BRIDGE = "From the context:"
FOCUS = Continuation(top_p=0.2, max_tokens=10)
KNOWLEDGE = Continuation(top_p=0.5, max_tokens=16)
# GPT-2 often runs on past the focus, as if the question were a statement.
_CLAUSE_END = re.compile(r"[,:(]")
_NOUN_END = re.compile(r"[,:(]|\b(?:is|are|was|were|which|who)\b")


class _Lead(NamedTuple):
    topic: int
    template: Template
    focus: str = ""


class Elicitor:
    def __init__(self, continuer: Continuer, settings: KnowledgeSettings, seed: int) -> None:
        self._continuer, self._settings, self._seed = continuer, settings, seed

    def find(self, topics: Sequence[Topic]) -> list[list[Piece]]:
        by_passage: dict[str, list[int]] = {}
        for index, (passage, _) in enumerate(topics):
            by_passage.setdefault(passage, []).append(index)
        found: list[list[Piece]] = [[] for _ in topics]
        # Both steps run on a few passages at a time, so that the second finds them still encoded.
        passages = list(by_passage)
        for run in self._continuer.runs_kept_encoded(passages):
            leads = [
                _Lead(index, template)
                for passage in passages[run]
                for index in by_passage[passage]
                for template in TEMPLATES[topics[index][1]]
            ]
            focused = self._focused(topics, leads)
            for lead, pieces in zip(focused, self._knowledge(topics, focused), strict=True):
                found[lead.topic] += pieces
        return [ranked(pieces) for pieces in found]

    def _focused(self, topics: Sequence[Topic], leads: Sequence[_Lead]) -> list[_Lead]:
        count = self._settings.focuses
        open_ended = [lead for lead in leads if not lead.template.is_cloze]
        prompts = [(topics[lead.topic][0], lead.template.focus_prompt) for lead in open_ended]
        samples = self._continuer.sample(prompts, _BRIDGE, FOCUS, count, self._seed)
        focuses = {
            lead: [
                _phrase(text, _CLAUSE_END if lead.template.wants_clause else _NOUN_END)
                for text in texts
            ]
            for lead, texts in zip(open_ended, samples, strict=True)
        }
        cloze = [lead for lead in leads if lead.template.is_cloze]
        for lead, document in zip(
            cloze, parse([topics[each.topic][0] for each in cloze]), strict=True
        ):
            focuses[lead] = participants(document)[:count]
        return [
            lead._replace(focus=focus)
            for lead in leads
            for focus in dict.fromkeys(focuses[lead])
            if content_stems(focus)
        ]

    def _knowledge(self, topics: Sequence[Topic], leads: Sequence[_Lead]) -> list[list[Piece]]:
        prompts = [
            (topics[lead.topic][0], lead.template.knowledge_prompt(lead.focus)) for lead in leads
        ]
        count = self._settings.samples
        samples = self._continuer.sample(prompts, _BRIDGE, KNOWLEDGE, count, self._seed)
        return [
            [
                Piece(
                    lead.template.asking,
                    lead.focus,
                    knowledge := _phrase(text),
                    f"{prompt} {knowledge}.",
                    round(math.exp(text.mean_log_prob), 4),
                )
                for text in texts
            ]
            for lead, (_, prompt), texts in zip(leads, prompts, samples, strict=True)
        ]


def _phrase(sample: Text, ending: re.Pattern[str] | None = None) -> str:
    """The sample up to `ending`. One that ran out of tokens is whole only up to a comma."""
    text = " ".join(sample.text.replace('"', "").replace("\ufffd", "").split())
    if ending and (found := ending.search(text)):
        text = text[: found.start()]
    elif not sample.complete:
        text = text.rpartition(",")[0]
    return text.strip(" .,;:!?'")
