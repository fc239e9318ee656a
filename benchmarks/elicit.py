"""Samples a second of knowledge elicitation in process, beside CTranslate2, on the same prompts."""

import random
import statistics
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import ctranslate2
import typer

from benchmarks.measuring import CORES, CPU, fastest, in_turns, print_table
from benchmarks.peers import converted, thread_settings
from skillqg import defaults
from skillqg.datasets.fairytaleqa import read_fairytaleqa
from skillqg.engine.families import generating_network
from skillqg.engine.hardware import Precision, choose_precision
from skillqg.engine.lanes import map_on_lanes
from skillqg.engine.memory import keep_freed_memory
from skillqg.engine.optimize import balance_head
from skillqg.engine.prompts import Prompt
from skillqg.engine.sampling import Sampling
from skillqg.knowledge.elicitor import Elicitor
from skillqg.models.continuer import Continuer
from skillqg.models.folder import KnowledgeSettings
from skillqg.models.pretrained import load_tokenizer, load_weights
from skillqg.skills import Skill

# Without a cut, CTranslate2 would sort the whole vocabulary for every token.
_PEER_TOP_TOKENS = 100
_SCORED_SAMPLES = 150


class Step(NamedTuple):
    prompts: Sequence[Prompt]
    sampling: Sampling


Sample = tuple[Prompt, tuple[int, ...]]
# Takes each passage's two steps.
System = Callable[[Sequence[Sequence[Step]]], list[Sample]]


def _steps(continuer: Continuer, passage: str) -> list[Step]:
    """What one elicitation with the paper's settings asks of the engine."""
    with patch.object(continuer.engine, "generate", wraps=continuer.engine.generate) as generate:
        Elicitor(continuer, KnowledgeSettings(), 0).find([(passage, skill) for skill in Skill])
    return [Step(*call.args) for call in generate.call_args_list]


def _ours(continuer: Continuer, work: Sequence[Sequence[Step]]) -> list[Sample]:
    def run(steps: Sequence[Step]) -> list[Sample]:
        return [
            (prompt, each.tokens)
            for step in steps
            for prompt, found in zip(step.prompts, continuer.engine.generate(*step), strict=True)
            for each in found
        ]

    return list(chain.from_iterable(map_on_lanes(run, work, CPU)))


def _converted(scratch: Path) -> str:
    """GPT-2 with our balanced output layer, without which int8 ruins its samples."""
    model = load_weights(defaults.KNOWLEDGE_MODEL, "language model")
    network = generating_network(model)
    balance_head(network)
    model.lm_head, model.config.tie_word_embeddings = network.head, False
    return converted(model, defaults.KNOWLEDGE_MODEL, scratch)


def _peer(folder: str, threads: dict[str, Any], batch: int) -> System:
    generator = ctranslate2.Generator(folder, **threads)
    spell = load_tokenizer(defaults.KNOWLEDGE_MODEL).convert_ids_to_tokens

    def run(steps: Sequence[Step]) -> list[Sample]:
        samples = []
        for prompts, sampling in steps:
            results = generator.generate_batch(
                [spell(list(prompt.prefix)) for prompt in prompts],
                static_prompt=spell(list(prompts[0].context)),
                include_prompt_in_result=False,
                num_hypotheses=sampling.width,
                sampling_topk=_PEER_TOP_TOKENS,
                sampling_topp=sampling.top_p,
                max_length=sampling.max_tokens,
                end_token=sorted(sampling.stops),
                return_end_token=True,
                max_batch_size=batch,
            )
            for prompt, result in zip(prompts, results, strict=True):
                samples += [(prompt, tuple(tokens)) for tokens in result.sequences_ids]
        return samples

    def system(work: Sequence[Sequence[Step]]) -> list[Sample]:
        with ThreadPoolExecutor(threads["inter_threads"]) as pool:
            return list(chain.from_iterable(pool.map(run, work)))

    return system


def _first_prompts(work: Sequence[Sequence[Step]], count: int) -> list[list[Step]]:
    return [[Step(steps[-1].prompts[:count], steps[-1].sampling)] for steps in work]


def _peers(folder: str, work: Sequence[Sequence[Step]]) -> Iterator[tuple[str, System]]:
    for name, threads in thread_settings():
        for batch in (2, 3, 4):
            peer = _peer(folder, threads, batch)
            # This caches the passages, so the peer's time leaves them out.
            peer(_first_prompts(work, 1))
            yield f"{name}, {batch} prompts a batch", peer


def main(fairytaleqa: Path, passages: int = 4, rounds: int = 1, split: str = "test") -> None:
    keep_freed_memory()
    texts = sorted({example.passage for example in read_fairytaleqa(fairytaleqa, split)})
    continuer = Continuer(defaults.KNOWLEDGE_MODEL, choose_precision("auto", CPU), CPU)
    chosen = random.Random(0).sample(texts, passages)
    # On a thread that ends, and takes its encoded passages with it.
    with ThreadPoolExecutor(1) as thread:
        work = list(thread.map(partial(_steps, continuer), chosen))
    with tempfile.TemporaryDirectory() as scratch:
        peers = _peers(_converted(Path(scratch)), work)
        best, peer = fastest(peers, lambda each: each(_first_prompts(work[:CORES], 12)))
    systems = {"skillqg": partial(_ours, continuer, work), best: partial(peer, work)}
    results, rows = in_turns(systems, rounds), []
    exact = Continuer(defaults.KNOWLEDGE_MODEL, Precision.FP32, CPU).engine
    for name, each in results.items():
        samples = each.output
        prompts, scored = zip(*samples[:: max(1, len(samples) // _SCORED_SAMPLES)], strict=True)
        rows.append(
            (
                name,
                f"{len(samples) / each.seconds:.1f}",
                f"{results[best].seconds / each.seconds:.2f}x",
                f"{statistics.mean(len(tokens) for _, tokens in samples):.1f}",
                f"{sum(exact.score(prompts, scored)) / sum(map(len, scored)):.2f}",
                each.share_of_rate,
            )
        )
    length = statistics.mean(len(steps[0].prompts[0].context) for steps in work)
    print_table(
        f"`elicit`: {len(samples):,} samples on {passages} passages of {length:.0f} tokens",
        ["System", "Samples a second", "Ratio", "Tokens", "Log-probability", "Of the matrix rate"],
        rows,
    )
    print(f"skillqg: {results['skillqg'].profile}")


if __name__ == "__main__":
    typer.run(main)
