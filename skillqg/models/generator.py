"""A trained generator: text in, text out, for each of its tasks."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import NamedTuple

import torch

from skillqg.engine.beams import Beams
from skillqg.engine.engine import Engine, Search
from skillqg.engine.hardware import Precision
from skillqg.engine.prompts import Prompt
from skillqg.engine.sampling import Sampling
from skillqg.models.folder import ModelFolder
from skillqg.models.layouts import MAX_SERIES_TOKENS, Tokens, load_layout
from skillqg.models.pretrained import load_merged
from skillqg.models.tokenizer import Text
from skillqg.models.vocabulary import capitalized_tokens, load_shortlist
from skillqg.skills import Skill
from skillqg.text.words import words

# Over 99% of FairytaleQA's questions and answers are shorter.
MAX_NEW_TOKENS = 48
_MAX_PROPOSAL_TOKENS = 28
# A proposal that starts this near to an earlier answer's start nearly always repeats it.
_NEAR_START = range(-1, 3)


class ProposeRequest(NamedTuple):
    passage: str
    skill: Skill
    # Answers that it must not repeat.
    taken: tuple[str, ...] = ()


class AskRequest(NamedTuple):
    passage: str
    answer: str
    skill: Skill
    knowledge: str = ""


class AnswerRequest(NamedTuple):
    passage: str
    question: str


class Pair(NamedTuple):
    passage: str
    question: str
    answer: str


def split_questions(beams: Sequence[Text]) -> list[Text]:
    distinct: dict[tuple[str, ...], Text] = {}
    for beam in beams:
        # What follows the last question mark is unfinished.
        for question in beam.text.split("?")[:-1]:
            if key := tuple(words(question)):
                distinct.setdefault(key, beam._replace(text=f"{question.strip()}?", complete=True))
    return list(distinct.values())


def _openings(context: Tokens, quotations: Iterable[Tokens]) -> set[int]:
    """The places in `context` around the starts of the quotations."""
    return {
        place + shift
        for quotation in filter(None, quotations)
        for place, token in enumerate(context)
        if token == quotation[0] and context[place : place + len(quotation)] == quotation
        for shift in _NEAR_START
        if place + shift >= 0 and shift < len(quotation)
    }


class Generator:
    """Each method keeps its requests' order, and reads the relevant part of a long passage."""

    def __init__(self, folder: ModelFolder, precision: Precision, device: torch.device) -> None:
        self.folder = folder
        self.layout = load_layout(folder.info.layout, folder.weights)
        self.tokenizer = self.layout.tokenizer
        shortlist = load_shortlist(folder.path, self.tokenizer)
        self.engine = Engine(load_merged(folder), precision, device, shortlist)

    @cached_property
    def _capitalized(self) -> dict[int, int]:
        return capitalized_tokens(self.tokenizer)

    def propose(self, requests: Sequence[ProposeRequest], seed: int) -> list[Text]:
        """A quotation worth asking about for each request. Repeats give other samples."""
        passages = self._passages([(request.passage, "") for request in requests])
        prompts = list(map(self.layout.propose, passages, [each.skill for each in requests]))
        encode = cache(self.tokenizer.encode)
        sampling = Sampling(
            top_p=0.95,
            temperature=1.2,
            seed=seed,
            # The opening decides what an answer is about; sampling its end would cut it anywhere.
            sampled_tokens=2,
            # Training answers begin with a capital even when they quote from mid-sentence.
            quote_openers=self._capitalized,
            closed={
                index: _openings(prompt.context, map(encode, request.taken))
                for index, (prompt, request) in enumerate(zip(prompts, requests, strict=True))
            },
            max_tokens=_MAX_PROPOSAL_TOKENS,
            min_tokens=1,
        )
        return [texts[0] for texts in self._generate(prompts, sampling)]

    def ask_prompts(self, requests: Sequence[AskRequest]) -> list[Prompt]:
        return [
            self.layout.ask(passage, request.answer, request.skill, request.knowledge)
            for passage, request in zip(self._passages(requests), requests, strict=True)
        ]

    def ask(self, requests: Sequence[AskRequest], beams: int) -> list[list[Text]]:
        """Every beam's question, likeliest first."""
        search = Beams(beams, max_tokens=MAX_NEW_TOKENS, min_tokens=2)
        return self._generate(self.ask_prompts(requests), search)

    def ask_freely(
        self, passages: Sequence[str], beams: int, samples: int = 0, seed: int = 0
    ) -> list[list[Text]]:
        """The finished, distinct questions of all beams and samples, each with its likelihood."""
        many = "ask-all" in self.folder.info.tasks
        encoded = self._passages([(passage, "") for passage in passages])
        prompts = [self.layout.ask_freely(each, many) for each in encoded]
        found = self._generate(prompts, Beams(beams, max_tokens=MAX_SERIES_TOKENS, min_tokens=2))
        if samples:
            sampling = Sampling(width=samples, top_p=0.7, seed=seed, max_tokens=MAX_SERIES_TOKENS)
            for own, sampled in zip(found, self._generate(prompts, sampling), strict=True):
                own += sampled
        return list(map(split_questions, found))

    def answer(self, requests: Sequence[AnswerRequest], beams: int) -> list[list[Text]]:
        """Every beam's answer, likeliest first. An empty one is a refusal."""
        prompts = map(
            self.layout.answer, self._passages(requests), [each.question for each in requests]
        )
        return self._generate(list(prompts), Beams(beams, max_tokens=MAX_NEW_TOKENS))

    def answer_log_probs(self, pairs: Sequence[Pair]) -> list[float]:
        """How likely each answer is as the reply to its question."""
        prompts = map(self.layout.answer, self._passages(pairs), [each.question for each in pairs])
        return self.engine.score(list(prompts), [self.layout.field(each.answer) for each in pairs])

    def likeliest_skills(self, requests: Sequence[tuple[str, str]]) -> list[Skill]:
        """For each passage and answer, the skill under which that answer is likeliest."""
        prompts = [
            self.layout.propose(each, skill) for each in self._passages(requests) for skill in Skill
        ]
        answers = [self.layout.field(answer) for _, answer in requests for _ in Skill]
        scores = torch.tensor(self.engine.score(prompts, answers)).view(len(requests), len(Skill))
        return [list(Skill)[best] for best in scores.argmax(1).tolist()]

    def _passages(self, requests: Sequence[tuple[str, ...]]) -> list[Tokens]:
        """Each request starts with its passage and the text to look for in it."""
        passages, focuses = [each[0] for each in requests], [each[1] for each in requests]
        return self.tokenizer.encode_around(passages, focuses, self.folder.info.max_passage_tokens)

    def _generate(self, prompts: Sequence[Prompt], search: Search) -> list[list[Text]]:
        found = self.engine.generate(prompts, search)
        return [[self.tokenizer.text_of(each) for each in own] for own in found]
