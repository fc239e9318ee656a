"""`skillqg serve` over HTTP: its speed beside the library's, and its behaviour under load."""

import shutil
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import torch
import transformers
import typer

from benchmarks.measuring import timed
from benchmarks.service import CLIENTS, Service, serving
from benchmarks.workloads import passages_in, spread
from skillqg import QuestionGenerator
from skillqg.engine.memory import keep_freed_memory
from skillqg.models.folder import ModelInfo, open_model

_WORDS = 200
_WARM_UP_PASSAGES = 4
_STEP_SECONDS = 240
_SHORT_TEXT = "The dam burst because nobody had cleared its spillway."

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


def _workload(files: Sequence[Path], model: str, many: int, single: int) -> list[list[str]]:
    """Passages to warm up on, for throughput and for latency. None is in two, nor cached."""
    long = [each.text for each in passages_in(files, model) if len(each.text.split()) >= _WORDS]
    chosen = spread(long, _WARM_UP_PASSAGES + many + single)
    shortened = [" ".join(text.split()[:_WORDS]) for text in chosen[-single:]]
    return [chosen[:_WARM_UP_PASSAGES], chosen[_WARM_UP_PASSAGES:-single], shortened]


@app.command()
def speed(
    files: list[Path], passages: int = 64, requests: int = 30, model: str = "default"
) -> None:
    """Throughput at 16 clients beside the library's, and the latency of a lone request."""
    keep_freed_memory()
    warm_up, texts, singles = _workload(files, model, passages, requests)
    generator = QuestionGenerator(model, device="cpu")
    generator.generate(warm_up)
    # Before the service starts, so that Ray's idle processes count against it alone.
    rows: dict[str, tuple[float, Sized]] = {"In process": timed(generator.generate, texts)}
    with serving("--model", model, "--device", "cpu") as service:
        service.questions(warm_up)
        rows[f"HTTP, {CLIENTS} clients"] = timed(service.questions, texts)
        waits = [timed(service.questions, [text])[0] for text in singles]

    cpu = torch.cpu.get_capabilities()["cpu_name"]
    print(f"{len(texts)} passages, one a request; {torch.get_num_threads()} cores, {cpu}\n")
    print("| | Passages a second | Questions a second | Against in process |")
    print("| --- | --- | --- | --- |")
    for name, (seconds, pairs) in rows.items():
        rates = f"{len(texts) / seconds:.2f} | {len(pairs) / seconds:.1f}"
        print(f"| {name} | {rates} | {rows['In process'][0] / seconds:.0%} |")
    p95 = statistics.quantiles(waits, n=20, method="inclusive")[-1]
    print(
        f"\nOne {_WORDS}-word passage, {len(waits)} times: "
        f"p50 {statistics.median(waits):.2f} s, p95 {p95:.2f} s"
    )


def _save_tiny_model(folder: Path) -> None:
    """Random weights, so that replicas load quickly and several fit a small machine."""
    default = open_model("default", "generator")
    tokenizer = transformers.AutoTokenizer.from_pretrained(default.weights)
    tokenizer.save_pretrained(folder)
    config = transformers.BartConfig(
        vocab_size=len(tokenizer),
        d_model=32,
        encoder_layers=1,
        decoder_layers=1,
        decoder_ffn_dim=64,
    )
    transformers.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(folder)
    shutil.copy(default.path / "shortlist.json", folder)
    tasks = ("propose", "ask", "answer")
    ModelInfo(kind="generator", base=None, max_passage_tokens=384, tasks=tasks).save(folder)


def _step(name: str, is_done: Callable[[], bool]) -> None:
    started = time.monotonic()
    while not is_done():
        if time.monotonic() - started > _STEP_SECONDS:
            sys.exit(f"{name}: not within {_STEP_SECONDS} s")
        time.sleep(0.5)
    print(f"{name}: after {time.monotonic() - started:.0f} s", flush=True)


@contextmanager
def _clients(service: Service) -> Iterator[list[int]]:
    """They send one request after another. The list grows by each answer's status."""
    statuses, stop = list[int](), threading.Event()
    # One skill needs no extractor, which on a slow machine would idle out between batches.
    request = {"text": _SHORT_TEXT, "skills": ["analyze"], "per_passage": 1}

    def send() -> None:
        while not stop.is_set():
            statuses.append(service.client.post("/v1/questions", json=request).status_code)

    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(send) for _ in range(CLIENTS)]
        try:
            yield statuses
        finally:
            stop.set()
    for client in clients:
        client.result()


@app.command()
def load(model: str | None = None) -> None:
    """Replicas go up under load, past a kill, down to none and back. Default: a tiny model."""
    with tempfile.TemporaryDirectory() as scratch:
        if model is None:
            _save_tiny_model(Path(scratch))
        limits = ("--min-replicas", 0, "--max-replicas", 2, "--idle-seconds", 20)
        with serving("--model", model or scratch, "--beams", 1, *limits) as service:
            with _clients(service) as statuses:
                _step("two generators under load", lambda: service.generators() == 2)
                ours = service.process.children(recursive=True)
                next(each for each in ours if ":Generator" in "".join(each.cmdline()[:1])).kill()
                goal = len(statuses) + 4 * CLIENTS
                _step(
                    f"{4 * CLIENTS} more answers once one is killed", lambda: len(statuses) > goal
                )
            print(f"statuses: {dict(Counter(statuses))}")
            if set(statuses) != {200}:
                sys.exit("some requests failed")
            _step("no generator once idle", lambda: service.generators() == 0)
            seconds, _ = timed(service.questions, [_SHORT_TEXT])
            print(f"an answer from none: after {seconds:.0f} s")


if __name__ == "__main__":
    app()
