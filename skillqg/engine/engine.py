"""Generation and scoring for BART, T5 and GPT-2."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar
from weakref import WeakValueDictionary

import torch
from torch import nn

from skillqg.engine.attention import kernels_for_any_shape
from skillqg.engine.batching import Batch, Context, batches, runs_within
from skillqg.engine.beams import Beams, search_beams
from skillqg.engine.contexts import ContextBatch
from skillqg.engine.decoding import STEPS_PER_GROWTH, Decoding
from skillqg.engine.families import Model, generating_network
from skillqg.engine.graphs import ReplayedDecoding, replays_steps
from skillqg.engine.hardware import Precision, forward_tokens
from skillqg.engine.int8 import Int8OnUse
from skillqg.engine.network import EncodedContext
from skillqg.engine.optimize import balance_head, optimize_for_inference, part_of_head
from skillqg.engine.prompts import Hypothesis, Prompt
from skillqg.engine.quoting import Quoting
from skillqg.engine.sampling import Sampling, sample
from skillqg.engine.scoring import token_log_probs
from skillqg.engine.shortlist import Head, Shortlist, ShortlistedHeads

Search = Beams | Sampling
Result = TypeVar("Result")

# A cached token of BART-base takes 37 kB in fp32, so a CPU batch takes 600 MB.
_BATCH_TOKENS = {"cpu": 16_384, "cuda": 262_144}
# A decoder that is deeper than this gets fewer tokens, in the same memory.
_LAYERS = 6
_FEWEST_BATCH_TOKENS = 512


class _RecentContexts(threading.local):
    def __init__(self) -> None:
        # Least recently used first.
        self.encoded: dict[Context, EncodedContext] = {}


class Engine:
    """Runs a transformers model, which it takes over. Several threads may call it at once.

    Prompts with equal contexts share one encoding, within a call and over the next calls:

        engine = Engine(model, Precision.FP32, torch.device("cpu"))
        best = [found[0] for found in engine.generate(prompts, Beams(4))]
    """

    def __init__(
        self,
        model: Model,
        precision: Precision,
        device: torch.device,
        shortlist: Shortlist | None = None,
        max_batch_tokens: int | None = None,
    ) -> None:
        self.precision, self.device = precision, device
        self._end: int = model.config.eos_token_id
        self._network = generating_network(model)
        layers = max(_LAYERS, len(self._network.decoder.blocks))
        self.max_batch_tokens = max_batch_tokens or _BATCH_TOKENS[device.type] * _LAYERS // layers
        balance_head(self._network)
        self._vocabulary_size: int = model.config.vocab_size
        whole = self._network.head
        assert isinstance(whole, nn.Linear)
        if shortlist and precision is Precision.INT8:
            # Only `score` needs the whole head, and most runs never call that.
            self._network.head = Int8OnUse(whole)
        optimize_for_inference(self._network, precision, device)
        part = partial(part_of_head, whole, self._network.head_scale, precision)
        self._heads = shortlist and ShortlistedHeads(shortlist, self._end, part, device)
        self._recent = _RecentContexts()
        # Each thread keeps its own encodings alive, and may use those of the others.
        self._anywhere = WeakValueDictionary[Context, EncodedContext]()

    def generate(self, prompts: Sequence[Prompt], search: Search) -> list[list[Hypothesis]]:
        """Each prompt's `search.width` hypotheses, in the order of the prompts."""
        return self._within_memory(lambda: self._generate(prompts, search))

    def score(self, prompts: Sequence[Prompt], continuations: Sequence[Context]) -> list[float]:
        """The log-probability of each continuation after its prompt, over the whole vocabulary."""
        return self._within_memory(lambda: self._score(prompts, continuations))

    @torch.inference_mode()
    def _within_memory(self, work: Callable[[], Result]) -> Result:
        """When a GPU runs out of memory, the call starts again, and batches stay half the size."""
        while True:
            try:
                with kernels_for_any_shape(self.device):
                    return work()
            except torch.OutOfMemoryError:
                if self.max_batch_tokens <= _FEWEST_BATCH_TOKENS:
                    raise
            self._recent.encoded.clear()
            self.max_batch_tokens //= 2

    def _generate(self, prompts: Sequence[Prompt], search: Search) -> list[list[Hypothesis]]:
        results: list[list[Hypothesis]] = [[] for _ in prompts]
        repeats: Counter[Prompt] = Counter()
        costs = [len(prompt.prefix) + search.width * STEPS_PER_GROWTH for prompt in prompts]
        for batch in batches(prompts, costs, self.max_batch_tokens):
            indexes = [index for group in batch.values() for index in group]
            chosen = [prompts[index] for index in indexes]
            head, decoding = self._head(chosen), self._start(batch, prompts, search)
            if isinstance(search, Beams):
                found = search_beams(decoding, head, search)
            else:
                draws, openers = [], search.quote_openers
                for prompt in chosen:
                    draws.append(search.draws(prompt, repeats[prompt]))
                    repeats[prompt] += 1
                closed = [search.closed.get(index, ()) for index in indexes]
                quoting = None if openers is None else Quoting(chosen, head, openers, closed)
                found = sample(decoding, head, search, draws, quoting)
            for index, hypotheses in zip(indexes, found, strict=True):
                results[index] = hypotheses
        return results

    def _score(self, prompts: Sequence[Prompt], continuations: Sequence[Context]) -> list[float]:
        results = [0.0] * len(prompts)
        sequences = [p.prefix + tokens for p, tokens in zip(prompts, continuations, strict=True)]
        for batch in batches(
            prompts, [len(each) for each in sequences], self.max_batch_tokens // 2
        ):
            indexes = [index for group in batch.values() for index in group]
            wanted = [
                position >= len(prompts[index].prefix)
                for index in indexes
                for position in range(1, len(sequences[index]))
            ]
            log_probs = token_log_probs(
                self._network,
                self._encode(list(batch)),
                [[sequences[index] for index in group] for group in batch.values()],
                torch.tensor(wanted, device=self.device),
            )
            parts = log_probs.cpu().split([len(continuations[index]) for index in indexes])
            for index, part in zip(indexes, parts, strict=True):
                results[index] = float(part.sum())
        return results

    def _start(self, batch: Batch, prompts: Sequence[Prompt], search: Search) -> Decoding:
        decoder = self._network.decoder
        contexts = ContextBatch(self._encode(list(batch)), decoder)
        prefixes = [[prompts[index].prefix for index in group] for group in batch.values()]
        kind = ReplayedDecoding if replays_steps(self.device) else Decoding
        return kind(decoder, contexts, prefixes, search.width, search.max_tokens)

    def _encode(self, contexts: Sequence[Context]) -> list[EncodedContext]:
        recent = self._recent.encoded
        found = {c: known for c in contexts if (known := self._anywhere.get(c)) is not None}
        for context in found:
            recent.pop(context, None)
        spare = self.max_batch_tokens // 2 - sum(map(len, contexts)) - sum(map(len, recent))
        while spare < 0 and recent:
            spare += len(recent.pop(next(iter(recent))))
        missing = [context for context in contexts if context not in found]
        most = min(forward_tokens(self.device), self.max_batch_tokens)
        for run in runs_within([len(context) for context in missing], most):
            found.update(zip(missing[run], self._network.encode(missing[run]), strict=True))
        recent.update(found)
        self._anywhere.update(found)
        return [found[context] for context in contexts]

    def _head(self, prompts: Sequence[Prompt]) -> Head:
        if self._heads:
            return self._heads(prompts)
        tokens = torch.arange(self._vocabulary_size, device=self.device)
        return Head(self._network.logits, tokens, self._end)
