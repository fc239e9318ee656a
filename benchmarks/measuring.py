"""Timing systems side by side, and printing the result."""

import statistics
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeVar
from unittest.mock import patch

import torch
from torch import Tensor

from skillqg.engine import int8
from skillqg.engine.hardware import has_fast_int8
from skillqg.engine.lanes import lane_count, map_on_lanes
from skillqg.engine.packing import Packing

Result = TypeVar("Result")
System = TypeVar("System")

CPU = torch.device("cpu")
CORES = torch.get_num_threads()


@dataclass
class Measured:
    seconds: float = 0
    # The rest is counted only in our engine, and summed over its lanes.
    operations: int = 0
    matrix_seconds: float = 0
    attention_seconds: float = 0
    output: Any = None

    @property
    def share_of_rate(self) -> str:
        """Of the machine's int8 matrix rate."""
        return f"{self.operations / self.seconds / matrix_rate():.0%}" if self.operations else ""

    @property
    def profile(self) -> str:
        whole = self.seconds * lane_count(CPU)
        return (
            f"int8 products take {self.matrix_seconds / whole:.0%} of the time, "
            f"and attention to passages and prompts {self.attention_seconds / whole:.0%}"
        )


def timed(work: Callable[..., Result], *arguments: Any) -> tuple[float, Result]:
    started = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - started, result


@contextmanager
def _counting(into: Measured) -> Iterator[None]:
    multiply, attend = int8.Int8Matrix.multiply, Packing.attend

    def multiplying(matrix: int8.Int8Matrix, rows: Tensor, bias: Tensor | None = None) -> Tensor:
        seconds, product = timed(multiply, matrix, rows, bias)
        operations = 2 * rows.shape[1] * product.numel()
        into.matrix_seconds += seconds
        into.operations += operations
        return product

    def attending(*arguments: Any) -> Tensor:
        seconds, attended = timed(attend, *arguments)
        into.attention_seconds += seconds
        return attended

    with (
        patch.object(int8.Int8Matrix, "multiply", multiplying),
        patch.object(Packing, "attend", attending),
    ):
        yield


def measure(work: Callable[[], object]) -> Measured:
    # CTranslate2 sets the thread count of the OpenMP runtime that torch uses too.
    torch.set_num_threads(CORES)
    with _counting(measured := Measured()):
        measured.seconds, measured.output = timed(work)
    return measured


def in_turns(systems: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, Measured]:
    """Each system's best round. They take turns, since a machine's speed drifts."""
    found = [{name: measure(work) for name, work in systems.items()} for _ in range(rounds)]
    return {
        name: min((each[name] for each in found), key=lambda each: each.seconds) for name in systems
    }


def fastest(
    settings: Iterable[tuple[str, System]], trial: Callable[[System], object]
) -> tuple[str, System]:
    """The settings come warmed up."""
    trials = []
    for name, system in settings:
        trials.append((timed(trial, system)[0], name, system))
        print(f"tried {name}: {trials[-1][0]:.1f} s", flush=True)
    return min(trials, key=lambda each: each[0])[1:]


@cache
def matrix_rate() -> float:
    """int8 operations a second of all cores: the bare kernel, on a feed-forward layer's shape."""
    if not has_fast_int8(CPU):
        return float("nan")
    rows, inner, outer, repeats = 1024, 768, 3072, 40
    kernel = int8._OneDnn(torch.ones(outer, inner, dtype=torch.int8), torch.ones(outer))
    product = partial(kernel.product, torch.ones(rows, inner, dtype=torch.uint8))

    def lane(_: int) -> float:
        return min(timed(product)[0] for _ in range(repeats))

    torch.set_num_threads(CORES)
    best = list(map_on_lanes(lane, range(lane_count(CPU)), CPU))
    return sum(2 * rows * inner * outer / seconds for seconds in best)


def mean_and_error(values: Sequence[float]) -> str:
    return f"{statistics.mean(values):.3f} ± {statistics.stdev(values) / len(values) ** 0.5:.3f}"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
