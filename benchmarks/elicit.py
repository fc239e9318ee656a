"""Samples a second of knowledge elicitation in process, beside CTranslate2, on the same prompts."""

import random
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import ctranslate2
import torch
import typer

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

_CPU = torch.device("cpu")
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
    steps, generate = [], continuer.engine.generate

    def recording(prompts: Sequence[Prompt], sampling: Sampling) -> object:
        steps.append(Step(prompts, sampling))
        return generate(prompts, sampling)

    vars(continuer.engine)["generate"] = recording
    Elicitor(continuer, KnowledgeSettings(), 0).find([(passage, skill) for skill in Skill])
    del vars(continuer.engine)["generate"]
    return steps


def _ours(continuer: Continuer, work: Sequence[Sequence[Step]]) -> list[Sample]:
    def run(steps: Sequence[Step]) -> list[Sample]:
        return [
            (prompt, each.tokens)
            for step in steps
            for prompt, found in zip(step.prompts, continuer.engine.generate(*step), strict=True)
            for each in found
        ]

    # Lanes are new threads, so they start without an encoded passage.
    return list(chain.from_iterable(map_on_lanes(run, work, _CPU)))


def _converted(scratch: Path) -> str:
    """GPT-2 with our balanced output layer, without which int8 ruins its samples."""
    model = load_weights(defaults.KNOWLEDGE_MODEL, "language model")
    network = generating_network(model)
    balance_head(network)
    model.lm_head, model.config.tie_word_embeddings = network.head, False
    model.save_pretrained(scratch / "balanced")
    load_tokenizer(defaults.KNOWLEDGE_MODEL).save_pretrained(scratch / "balanced")
    converter = ctranslate2.converters.TransformersConverter(str(scratch / "balanced"))
    return str(converter.convert(str(scratch / "int8"), quantization="int8"))


def _peer(folder: str, workers: int, threads: int, batch: int) -> System:
    generator = ctranslate2.Generator(
        folder, compute_type="int8", inter_threads=workers, intra_threads=threads
    )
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
        with ThreadPoolExecutor(workers) as pool:
            return list(chain.from_iterable(pool.map(run, work)))

    return system


def _timed(system: System, work: Sequence[Sequence[Step]]) -> tuple[float, list[Sample]]:
    started = time.perf_counter()
    samples = system(work)
    return len(samples) / (time.perf_counter() - started), samples


def _first_prompts(work: Sequence[Sequence[Step]], count: int) -> list[list[Step]]:
    return [[Step(steps[-1].prompts[:count], steps[-1].sampling)] for steps in work]


def main(fairytaleqa: Path, passages: int = 4) -> None:
    keep_freed_memory()
    cores = torch.get_num_threads()
    texts = sorted({example.passage for example in read_fairytaleqa(fairytaleqa, "val")})
    continuer = Continuer(defaults.KNOWLEDGE_MODEL, choose_precision("auto", _CPU), _CPU)
    work = [_steps(continuer, text) for text in random.Random(0).sample(texts, passages)]
    results = {"skillqg": _timed(partial(_ours, continuer), work)}
    with tempfile.TemporaryDirectory() as scratch:
        folder, trials = _converted(Path(scratch)), []
        for workers in sorted({1, cores}):
            for batch in (2, 6):
                peer = _peer(folder, workers, cores // workers, batch)
                peer(_first_prompts(work[:cores], 1))
                name = f"CTranslate2 int8, {workers} × {cores // workers} threads, {batch} prompts"
                trials.append((_timed(peer, _first_prompts(work[:cores], 12))[0], name, peer))
                print(f"tuning: {name}: {trials[-1][0]:.1f} a second", flush=True)
        _, best, peer = max(trials, key=lambda trial: trial[0])
        # This caches the passages, so the peer's time leaves them out.
        peer(_first_prompts(work, 1))
        results[best] = _timed(peer, work)
    # CTranslate2 sets the thread count of the OpenMP runtime that torch uses too.
    torch.set_num_threads(cores)
    exact = Continuer(defaults.KNOWLEDGE_MODEL, Precision.FP32, _CPU).engine
    length = statistics.mean(len(steps[0].prompts[0].context) for steps in work)
    print(f"\n{len(results[best][1]):,} samples, {length:.0f} tokens a passage, {cores} cores\n")
    print("| System | Samples a second | Against CTranslate2 | Tokens a sample | Log-probability |")
    print("| --- | --- | --- | --- | --- |")
    for name, (rate, samples) in results.items():
        prompts, scored = zip(*samples[:: max(1, len(samples) // _SCORED_SAMPLES)], strict=True)
        quality = sum(exact.score(prompts, scored)) / sum(map(len, scored))
        tokens = statistics.mean(len(each) for _, each in samples)
        speed = f"{rate:.1f} | {rate / results[best][0]:.2f}x"
        print(f"| {name} | {speed} | {tokens:.1f} | {quality:.2f} |")


if __name__ == "__main__":
    typer.run(main)
