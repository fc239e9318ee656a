"""Decoding on a GPU, where launching a step's few hundred kernels can take longer than they run.

A CUDA graph launches them all at once, but only on the same buffers. So shapes move in buckets:
the steps in multiples of the cache's growth, and the prompts by halves.
"""

import math
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from skillqg.engine.decoding import STEPS_PER_GROWTH, Decoding

# With fewer rows a step is no quicker, so it would not repay a new recording.
_FEWEST_ROWS_TO_SHRINK = 512


def replays_steps(device: torch.device) -> bool:
    return device.type == "cuda"


class _Recorder(threading.local):
    """A thread replays only its latest graph, so all of its graphs can share their memory."""

    stream: torch.cuda.Stream | None = None
    # Kept until the next one is whole: a memory pool cannot be used again after its last graph.
    latest: torch.cuda.CUDAGraph | None = None

    def run_and_record(self, work: Callable[[], Tensor]) -> tuple[Tensor, Callable[[], Tensor]]:
        """The result of `work`, and a function that does it again, into one and the same tensor."""
        # Not `torch.cuda.graph`, which waits for the device and empties torch's cache each time.
        stream = self.stream = self.stream or torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        try:
            with torch.cuda.stream(stream):
                # A real run comes first: libraries set themselves up in ways that a graph cannot.
                first = work()
                graph = torch.cuda.CUDAGraph()
                pool = self.latest.pool() if self.latest else None
                graph.capture_begin(pool=pool, capture_error_mode="thread_local")
                try:
                    output = work()
                finally:
                    graph.capture_end()
        finally:
            torch.cuda.current_stream().wait_stream(stream)
        self.latest = graph

        def replay() -> Tensor:
            graph.replay()
            return output

        return first, replay


_RECORDER = _Recorder()


class ReplayedDecoding(Decoding):
    """Finished prompts and inactive beams are still computed, until the bucket changes."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._resize(len(self.first_rows))

    def _resize(self, prompts: int) -> None:
        # The place of each live prompt among those that are computed.
        self._live = torch.arange(prompts, device=self._decoder.device)
        self._tokens, self._parents = self._live.new_zeros(2, prompts, self._width).unbind()
        self._replay: Callable[[], Tensor] | None = None

    def step(self, tokens: Tensor, parents: Tensor, active: Tensor | None = None) -> Tensor:
        self._tokens[self._live], self._parents[self._live] = tokens, parents
        self._steps += 1
        if self._replay and self._steps <= self._bucket:
            rows = self._replay()
        else:
            self._bucket: int = STEPS_PER_GROWTH * math.ceil(self._steps / STEPS_PER_GROWTH)
            # A graph holds only addresses, so this keeps the step's tensors alive.
            self._step = partial(self._planned_step(self._bucket), self._tokens, self._parents)
            rows, self._replay = _RECORDER.run_and_record(self._step)
        rows = rows.unflatten(0, self._tokens.shape)[self._live]
        return rows.flatten(0, 1) if active is None else rows[active]

    def keep(self, prompts: Tensor) -> None:
        self._live = self._live[prompts]
        if 2 * len(prompts) <= len(self._tokens) and self._tokens.numel() >= _FEWEST_ROWS_TO_SHRINK:
            super().keep(self._live)
            self._resize(len(prompts))
