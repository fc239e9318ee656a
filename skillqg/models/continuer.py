"""A decoder-only language model that finishes sentences after a passage."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch

from skillqg.engine.batching import runs_within
from skillqg.engine.engine import Engine
from skillqg.engine.hardware import Precision
from skillqg.engine.prompts import Prompt
from skillqg.engine.sampling import Sampling
from skillqg.models.pretrained import load_weights
from skillqg.models.tokenizer import Text, Tokenizer

MAX_PASSAGE_TOKENS = 512
_MAX_PREFIX_TOKENS = 128
_SENTENCE_END = re.compile(r"[.?!;\n]")


class Continuation(NamedTuple):
    top_p: float
    max_tokens: int


class Continuer:
    def __init__(self, name: str, precision: Precision, device: torch.device) -> None:
        self.engine = Engine(load_weights(name, "language model"), precision, device)
        self.tokenizer = Tokenizer(name)
        vocabulary = enumerate(self.tokenizer.vocabulary)
        self.stops = frozenset(token for token, text in vocabulary if _SENTENCE_END.search(text))

    def runs_kept_encoded(self, passages: Sequence[str]) -> Iterator[slice]:
        """Runs of passages that are short enough to stay encoded from one call to the next."""
        return runs_within(self.tokenizer.count(passages), self.engine.max_batch_tokens // 4)

    def prompts(self, requests: Sequence[tuple[str, str]], bridge: str) -> list[Prompt]:
        """For each passage and opening, the text "passage bridge opening"."""
        passages, openings = [each[0] for each in requests], [each[1] for each in requests]
        contexts = self.tokenizer.encode_around(passages, [""] * len(passages), MAX_PASSAGE_TOKENS)
        joint = self.tokenizer.encode(bridge)
        return [
            Prompt(context + joint, prefix[-_MAX_PREFIX_TOKENS:])
            for context, prefix in zip(contexts, self.tokenizer.encode_all(openings), strict=True)
        ]

    def sample(
        self,
        requests: Sequence[tuple[str, str]],
        bridge: str,
        how: Continuation,
        count: int,
        seed: int,
    ) -> list[list[Text]]:
        """`count` ways to finish each opening's sentence."""
        sampling = Sampling(width=count, seed=seed, stops=self.stops, **how._asdict())
        found = self.engine.generate(self.prompts(requests, bridge), sampling)
        return [[self.tokenizer.text_of(each, self.stops) for each in own] for own in found]
