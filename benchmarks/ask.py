"""Questions a second of `ask` in process, beside CTranslate2 and transformers, on the same rows."""

import random
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import torch
import typer

from benchmarks.peers import Ask, Peers
from skillqg import QuestionGenerator
from skillqg.datasets.fairytaleqa import read_fairytaleqa
from skillqg.engine.memory import keep_freed_memory
from skillqg.evaluation.overlap import rouge_l
from skillqg.models.folder import open_model
from skillqg.models.generator import AskRequest
from skillqg.models.tokenizer import Tokenizer

_BEAMS = 4
_ANSWERS_PER_PASSAGE = 8
_TUNING_ROWS = 64


def _workload(fairytaleqa: Path, passages: int) -> dict[AskRequest, str]:
    """Requests and their reference questions. Both annotators' answers help to make up eight."""
    examples = list(read_fairytaleqa(fairytaleqa, "val"))
    by_passage: dict[str, dict[AskRequest, str]] = defaultdict(dict)
    for annotator in (0, 1):
        for example in examples:
            answer = (example.answer, *example.other_answers)[annotator]
            request = AskRequest(example.passage, answer, example.skill)
            by_passage[example.passage].setdefault(request, example.question)
    full = [rows for rows in by_passage.values() if len(rows) >= _ANSWERS_PER_PASSAGE]
    chosen = random.Random(0).sample(full, passages)
    return dict(row for rows in chosen for row in list(rows.items())[:_ANSWERS_PER_PASSAGE])


def _ours(model: str) -> Ask:
    generator = QuestionGenerator(model, beams=_BEAMS, device="cpu")
    return lambda requests: [
        row["question"] for row in generator.ask_rows(each._asdict() for each in requests)
    ]


def _timed(ask: Ask, requests: Sequence[AskRequest]) -> tuple[float, list[str]]:
    started = time.perf_counter()
    questions = ask(requests)
    return len(requests) / (time.perf_counter() - started), questions


def main(
    fairytaleqa: Path,
    passages: int = 16,
    rounds: int = 2,
    model: str = "default",
    peer_model: str = str(Path(__file__).parent / "paper-layout"),
) -> None:
    keep_freed_memory()
    workload = _workload(fairytaleqa, passages)
    requests, cores = list(workload), torch.get_num_threads()
    # The warm-up shares no passage with the workload, so that no system has an encoding cached.
    warm_up = [each._replace(passage=f"Once. {each.passage}") for each in requests[:4]]
    folder = open_model(peer_model, "generator")
    with tempfile.TemporaryDirectory() as scratch:
        peers = Peers(folder, _BEAMS, Path(scratch))
        trials = []
        for name, ask in peers.ctranslate2_settings(cores):
            ask(warm_up)
            trials.append((_timed(ask, requests[:_TUNING_ROWS])[0], name, ask))
            print(f"tuning: {name}: {trials[-1][0]:.1f} a second", flush=True)
        # CTranslate2 sets the thread count of the OpenMP runtime that torch uses too.
        torch.set_num_threads(cores)
        _, peer, ask = max(trials, key=lambda trial: trial[0])
        slowest, generate = peers.transformers_setting()
        same_weights = "skillqg, the peers' paper-layout weights"
        systems = {
            "skillqg, encode once": _ours(model),
            same_weights: _ours(peer_model),
            peer: ask,
            slowest: generate,
        }
        timed_once = (slowest, same_weights)
        rates, outputs = defaultdict(list), {}
        for round_number in range(rounds):
            for name, ask in systems.items():
                if round_number == 0 or name not in timed_once:
                    ask(warm_up)
                    rate, outputs[name] = _timed(ask, requests)
                    rates[name].append(rate)

    count = Tokenizer(folder.weights).count
    length = statistics.mean(count([request.passage for request in requests]))
    print(
        f"\n{len(requests)} rows, {length:.0f} tokens a passage, {torch.get_num_threads()} cores,",
        torch.cpu.get_capabilities()["cpu_name"],
    )
    print(", ".join(f"{name} {version(name)}" for name in ("torch", "transformers", "ctranslate2")))
    print("\n| System | Questions a second | Against CTranslate2 | ROUGE-L | Tokens a question |")
    print("| --- | --- | --- | --- | --- |")
    for name, measured in rates.items():
        rate = statistics.median(measured)
        scores = list(map(rouge_l, outputs[name], workload.values()))
        error = statistics.stdev(scores) / len(scores) ** 0.5
        print(
            f"| {name} | {rate:.1f} ({min(measured):.1f} to {max(measured):.1f}) "
            f"| {rate / statistics.median(rates[peer]):.2f}x "
            f"| {statistics.mean(scores):.3f} ± {error:.3f} "
            f"| {statistics.mean(count(outputs[name])):.1f} |"
        )


if __name__ == "__main__":
    typer.run(main)
