"""Verified pairs a second of `generate`, beside the same stages on CTranslate2 in the paper layout.

CTranslate2 cannot hold a sample to a quotation, so its own run would keep fewer pairs. It is given
the requests that our run made of each model, a stage at a time, and credited with our pairs. Its
model only asks, so its proposals and answers are cut at the mean length of ours.
"""

import statistics
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import ctranslate2
import typer

from benchmarks.measuring import CORES, fastest, in_turns, print_table, timed
from benchmarks.peers import PAPER_LAYOUT, PaperLayoutPeers, Translate, converted
from benchmarks.workloads import STORY, passages_in, spread
from skillqg.batch.jobs import GenerateJob
from skillqg.batch.placement import even_shards, run_locally
from skillqg.engine.memory import keep_freed_memory
from skillqg.models.folder import Kind, open_model
from skillqg.models.layouts import Tokens
from skillqg.models.pretrained import load_merged, load_tokenizer
from skillqg.models.tokenizer import Tokenizer
from skillqg.models.verifier import reading_of
from skillqg.options import GenerateOptions, ModelOptions
from skillqg.records import Passage, Question
from skillqg.stages.pipeline import Pipeline

_TUNING_ROWS = 64
_WRITING = ("propose", "ask", "answer")

# By the name of a model's method.
Requests = dict[str, list[Any]]
Lengths = dict[str, list[int]]


def _ours(pipeline: Pipeline, passages: Sequence[Passage]) -> list[Question]:
    job = GenerateJob(GenerateOptions())
    shards = even_shards(job, "cpu", passages)
    outcomes = run_locally(job, pipeline, shards.__getitem__, range(len(shards)))
    return [pair for _, found, _ in outcomes for pair in found]


def _recorded(pipeline: Pipeline, passages: Sequence[Passage]) -> tuple[Requests, Lengths]:
    """The run's requests, and the length of each text that the generator wrote."""
    requests: Requests = defaultdict(list)
    lengths: Lengths = defaultdict(list)

    def recording(name: str, method: Any, own: Sequence[Any], *rest: Any, **named: Any) -> Any:
        requests[name] += own
        found = method(own, *rest, **named)
        if name in _WRITING:
            lengths[name] += [(each if name == "propose" else each[0]).tokens for each in found]
        return found

    owners = dict.fromkeys(_WRITING, pipeline.generator)
    others = {"probabilities": pipeline.extractor, "scores": pipeline.verifier}
    with ExitStack() as stack:
        for name, owner in (owners | others).items():
            method = partial(recording, name, getattr(owner, name))
            stack.enter_context(patch.object(owner, name, method))
        _ours(pipeline, passages)
    return requests, lengths


class _Encoder:
    """The extractor or the verifier, without its last, tiny layer."""

    def __init__(self, name: str, kind: Kind, scratch: Path) -> None:
        folder = open_model(name, kind)
        self.tokenizer, self.limit = Tokenizer(folder.weights), folder.info.max_passage_tokens
        self._spell = load_tokenizer(folder.weights).convert_ids_to_tokens
        model = converted(load_merged(folder).base_model, folder.weights, scratch)
        self._encoder = ctranslate2.Encoder(
            model, compute_type="int8", inter_threads=CORES, intra_threads=1
        )

    def read(self, texts: Sequence[Sequence[int]]) -> None:
        ordered = [self._spell(list(each)) for each in sorted(texts, key=len)]
        batches = [ordered[start : start + 4] for start in range(0, len(ordered), 4)]
        with ThreadPoolExecutor(CORES) as pool:
            list(pool.map(self._encoder.forward_batch, batches))


def _stages(
    peers: PaperLayoutPeers,
    translate: Translate,
    requests: Requests,
    lengths: Lengths,
    scratch: Path,
) -> dict[str, Callable[[], list[list[Tokens]] | None]]:
    options, layout = ModelOptions(), peers.layout
    extractor = _Encoder(options.skill_model, "skill-extractor", scratch)
    verifier = _Encoder(options.verifier, "verifier", scratch)
    # Its limit counts the one token of the prefix.
    cut = {name: 1 + round(statistics.mean(own)) for name, own in lengths.items()}

    def propose() -> list[list[Tokens]]:
        """All rounds' samples for a passage and skill share one encoding."""
        by_count = defaultdict(list)
        for (passage, skill), count in Counter(each[:2] for each in requests["propose"]).items():
            by_count[count].append(layout.propose(peers.passages([passage], [""])[0], skill))
        sampling = {"beam_size": 1, "sampling_topk": 10, "max_decoding_length": cut["propose"]}
        found = (translate(own, num_hypotheses=n, **sampling) for n, own in by_count.items())
        return [[each] for own in found for samples in own for each in samples]

    def answer() -> list[list[Tokens]]:
        texts, questions = zip(*requests["answer"], strict=True)
        prompts = map(layout.answer, peers.passages(texts, questions), questions)
        return translate(list(prompts), beam_size=1, max_decoding_length=cut["answer"])

    def verify() -> None:
        found = (
            reading_of(each, verifier.tokenizer, verifier.limit) for each in requests["scores"]
        )
        verifier.read([each.tokens for each in found if each])

    beams = options.candidate_beams
    return {
        "skills": lambda: extractor.read(
            extractor.tokenizer.encode_framed(requests["probabilities"], extractor.limit)
        ),
        "propose": propose,
        "ask": lambda: translate(peers.ask_prompts(requests["ask"]), beam_size=beams),
        "answer": answer,
        "verify": verify,
    }


def main(book: Path, passages: int = 16, rounds: int = 1) -> None:
    keep_freed_memory()
    pipeline, chosen = Pipeline(ModelOptions(device="cpu")), spread(passages_in([book]), passages)
    _ours(pipeline, passages_in([STORY]))
    requests, lengths = _recorded(pipeline, chosen)
    with tempfile.TemporaryDirectory() as scratch:
        peers = PaperLayoutPeers(open_model(PAPER_LAYOUT, "generator"), Path(scratch))
        tuning = peers.ask_prompts(requests["ask"][:_TUNING_ROWS])
        peer, translate = fastest(
            peers.ctranslate2_settings(tuning[:4]),
            lambda each: each(tuning, beam_size=pipeline.options.candidate_beams),
        )
        stages = _stages(peers, translate, requests, lengths, Path(scratch))
    systems: dict[str, Callable[[], object]] = {
        "skillqg": partial(_ours, pipeline, chosen),
        peer: lambda: {name: timed(stage) for name, stage in stages.items()},
    }
    ours, theirs = in_turns(systems, rounds).values()
    written = [own[0] for name in _WRITING for own in theirs.output[name][1]]
    control = peers.layout.tokenizer.control
    their_lengths = [sum(token not in control for token in each) for each in written]
    our_lengths = [each - 1 for own in lengths.values() for each in own]
    pairs = len(ours.output)
    print_table(
        f"`generate`: {pairs} pairs from {passages} passages, mean score "
        f"{statistics.mean(pair.score for pair in ours.output):.2f}",
        ["System", "Pairs a second", "Ratio", "Tokens a text", "Of the matrix rate"],
        (
            (
                name,
                f"{pairs / each.seconds:.2f}",
                f"{theirs.seconds / each.seconds:.2f}x",
                f"{statistics.mean(tokens):.1f}",
                each.share_of_rate,
            )
            for name, each, tokens in zip(
                systems, (ours, theirs), (our_lengths, their_lengths), strict=True
            )
        ),
    )
    print(f"skillqg: {ours.profile}")
    print("requests:", ", ".join(f"{name} {len(own)}" for name, own in requests.items()))
    print("the peer:", ", ".join(f"{name} {own[0]:.1f} s" for name, own in theirs.output.items()))


if __name__ == "__main__":
    typer.run(main)
