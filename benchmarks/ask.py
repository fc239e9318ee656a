"""Questions a second of `ask` in process, beside CTranslate2 and transformers, on the same rows."""

import random
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import typer

from benchmarks.measuring import fastest, in_turns, mean_and_error, measure, print_table
from benchmarks.peers import PAPER_LAYOUT, PaperLayoutPeers, Translate
from skillqg import QuestionGenerator
from skillqg.datasets.example import Example
from skillqg.datasets.fairytaleqa import read_fairytaleqa
from skillqg.engine.memory import keep_freed_memory
from skillqg.evaluation.overlap import rouge_l
from skillqg.models.folder import open_model
from skillqg.models.generator import AskRequest

_BEAMS = 4
_MANY_ANSWERS = 8
_TUNING_ROWS = 64

Ask = Callable[[Sequence[AskRequest]], list[str]]


def _workload(examples: Sequence[Example], rows: int, answers: int) -> dict[AskRequest, str]:
    """Requests and their reference questions. Both annotators' answers help to make up eight."""
    by_passage: dict[str, dict[AskRequest, str]] = defaultdict(dict)
    for annotator in (0, -1):
        for example in examples:
            answer = (example.answer, *example.other_answers)[annotator]
            request = AskRequest(example.passage, answer, example.skill)
            by_passage[example.passage].setdefault(request, example.question)
    full = [own for own in by_passage.values() if len(own) >= answers]
    chosen = random.Random(0).sample(full, rows // answers)
    return dict(row for own in chosen for row in list(own.items())[:answers])


def _ours(model: str) -> Ask:
    generator = QuestionGenerator(model, beams=_BEAMS, device="cpu")
    return lambda requests: [
        row["question"] for row in generator.ask_rows(each._asdict() for each in requests)
    ]


def _theirs(peers: PaperLayoutPeers, peer: Translate, requests: Sequence[AskRequest]) -> list[str]:
    found = peer(peers.ask_prompts(requests), beam_size=_BEAMS)
    return [peers.layout.tokenizer.decode(own[0]) for own in found]


def main(
    fairytaleqa: Path,
    passages: int = 16,
    rounds: int = 2,
    split: str = "test",
    model: str = "default",
    peer_model: str = PAPER_LAYOUT,
) -> None:
    keep_freed_memory()
    examples, rows = list(read_fairytaleqa(fairytaleqa, split)), passages * _MANY_ANSWERS
    workloads = {answers: _workload(examples, rows, answers) for answers in (_MANY_ANSWERS, 1)}
    tuning = list(workloads[_MANY_ANSWERS])[:_TUNING_ROWS]
    # The warm-up shares no passage with the workload, so that no system has an encoding cached.
    warm_up = [each._replace(passage=f"Once. {each.passage}") for each in tuning[:4]]
    with tempfile.TemporaryDirectory() as scratch:
        peers = PaperLayoutPeers(open_model(peer_model, "generator"), Path(scratch))
        settings = peers.ctranslate2_settings(peers.ask_prompts(warm_up))
        peer, translate = fastest(settings, lambda each: _theirs(peers, each, tuning))
    systems: dict[str, Ask] = {
        "skillqg, encode once": _ours(model),
        "skillqg, the peers' paper-layout weights": _ours(peer_model),
        peer: partial(_theirs, peers, translate),
    }
    for ask in systems.values():
        ask(warm_up)
    count = peers.layout.tokenizer.count
    for answers, workload in workloads.items():
        requests = list(workload)
        results = in_turns({name: partial(ask, requests) for name, ask in systems.items()}, rounds)
        if answers == _MANY_ANSWERS:
            slowest, generate = peers.transformers_setting()
            results[slowest] = measure(partial(_theirs, peers, generate, requests))
        length = statistics.mean(count([request.passage for request in requests]))
        print_table(
            f"`ask`: {rows} rows, {answers} to a passage of {length:.0f} tokens",
            ["System", "Questions a second", "Ratio", "ROUGE-L", "Tokens", "Of the matrix rate"],
            (
                (
                    name,
                    f"{rows / each.seconds:.1f}",
                    f"{results[peer].seconds / each.seconds:.2f}x",
                    mean_and_error(list(map(rouge_l, each.output, workload.values()))),
                    f"{statistics.mean(count(each.output)):.1f}",
                    each.share_of_rate,
                )
                for name, each in results.items()
            ),
        )
        for name, each in results.items():
            if each.operations:
                print(f"{name}: {each.profile}")


if __name__ == "__main__":
    typer.run(main)
