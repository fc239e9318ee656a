"""The loop that every Ray Train worker runs."""

import math
import tempfile
import time
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import ray.train
import ray.train.torch
import torch
from torch import Tensor

from skillqg.engine.hardware import Precision, choose_precision, has_fast_bf16
from skillqg.errors import SkillQGError
from skillqg.relay import Relay
from skillqg.training.learner import Learner
from skillqg.training.plan import make_plan
from skillqg.training.recipe import Recipe
from skillqg.training.rows import Row, row_weight
from skillqg.training.schedule import learning_rate, share_of_step
from skillqg.training.zero import gathered, start_deepspeed

MODEL_FOLDER = "model"
_STATE_TAG = "deepspeed"
_SECONDS_BETWEEN_LINES = 20


class Assignment(NamedTuple):
    # Not its plan, whose paths are those of the driver's node.
    recipe: Recipe
    steps: int
    threads: int
    log: Relay


def train_on_worker(config: dict[str, Assignment]) -> None:
    _Worker(*config["assignment"]).run()


def _training_precision(recipe: Recipe, device: torch.device) -> Precision:
    if recipe.precision is not Precision.AUTO:
        return choose_precision(recipe.precision, device)
    if has_fast_bf16(device):
        return Precision.BF16
    return choose_precision(Precision.AUTO, device) if recipe.lora else Precision.FP32


class _Worker:
    def __init__(self, recipe: Recipe, steps: int, threads: int, log: Relay) -> None:
        torch.set_num_threads(threads)
        self.recipe, self.steps, self.log = recipe, steps, log
        context = ray.train.get_context()
        self.rank, self.workers = context.get_world_rank(), context.get_world_size()
        device = ray.train.torch.get_device()
        self.precision = _training_precision(recipe, device)
        torch.manual_seed(recipe.seed)
        self.learner = Learner(make_plan(recipe), self.precision).train()
        self.engine = start_deepspeed(self.learner, recipe, self.precision, device)
        # DeepSpeed takes the GPU at the local rank, whichever of the node's Ray has named.
        self.device: torch.device = self.engine.device

    def run(self) -> None:
        done = self._restore()
        self._say(
            f"training from step {done} in {self.precision} "
            f"on {self.workers} {self.device.type} worker(s)"
        )
        started = last_line = time.monotonic()
        losses: list[float] = []
        for step, rows in islice(enumerate(self._batches("train"), 1), done, self.steps):
            losses.append(self._update(rows, step))
            validating = step % self.recipe.validate_every == 0 or step == self.steps
            if not validating and time.monotonic() - last_line < _SECONDS_BETWEEN_LINES:
                continue
            loss, losses = sum(losses) / len(losses), []
            if not math.isfinite(loss):
                raise SkillQGError(f"the loss is {loss} at step {step}; lower the learning_rate")
            line = f"step {step}/{self.steps}  loss {loss:.4f}"
            if validating:
                validation_loss = self._validate()
                self._save({"step": step, "loss": loss, "validation_loss": validation_loss})
                line += f"  validation loss {validation_loss:.4f}"
            last_line = time.monotonic()
            left = (last_line - started) / (step - done) * (self.steps - step)
            self._say(f"{line}  {timedelta(seconds=round(left))} left")

    def _say(self, line: str) -> None:
        if self.rank == 0:
            self.log.call("say", line)

    def _batches(self, name: str) -> Iterator[list[Row]]:
        """Whole steps. Every worker reads them all, and takes its share in `_losses`."""
        shard = ray.train.get_dataset_shard(name)
        assert shard is not None
        for batch in shard.iter_batches(batch_size=self.recipe.batch_size, batch_format="pyarrow"):
            yield batch.to_pylist()

    def _losses(self, rows: Sequence[Row]) -> Iterator[Tensor]:
        budget = self.recipe.resources.max_batch_tokens
        for share in share_of_step(rows, self.rank, self.workers, budget):
            # ZeRO waits for every worker in every pass, so an idle one runs a row for nothing.
            yield self.engine(share or rows[:1]) * bool(share)

    def _sum_over_workers(self, value: float) -> float:
        total = torch.tensor(value, device=self.device)
        torch.distributed.all_reduce(total)
        return total.item()

    def _update(self, rows: Sequence[Row], step: int) -> float:
        torch.manual_seed(hash((self.recipe.seed, step, self.rank)))
        for group in self.engine.optimizer.param_groups:
            group["lr"] = learning_rate(self.recipe, step, self.steps)
        weight, total = sum(map(row_weight, rows)), 0.0
        for loss in self._losses(rows):
            # DeepSpeed averages gradients over workers; their sum is what the step needs.
            self.engine.backward(loss * (self.workers / weight))
            total += loss.item()
        self.engine.step()
        return self._sum_over_workers(total) / weight

    def _validate(self) -> float:
        total = weight = 0.0
        self.engine.eval()
        with torch.no_grad():
            for rows in self._batches("validation"):
                total += sum(loss.item() for loss in self._losses(rows))
                weight += sum(map(row_weight, rows))
        self.engine.train()
        return self._sum_over_workers(total) / weight

    def _save(self, metrics: dict[str, float]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            self.engine.save_checkpoint(
                folder, _STATE_TAG, {"done": metrics["step"]}, exclude_frozen_parameters=True
            )
            with gathered(self.learner):
                if self.rank == 0:
                    self.learner.save(Path(folder) / MODEL_FOLDER)
            ray.train.report(metrics, ray.train.Checkpoint.from_directory(folder))

    def _restore(self) -> int:
        """Load the latest checkpoint, if there is one, and return how many steps it had done."""
        checkpoint = ray.train.get_checkpoint()
        if checkpoint is None:
            return 0
        with checkpoint.as_directory() as folder:
            _, state = self.engine.load_checkpoint(folder, _STATE_TAG, load_module_strict=False)
        return int(state["done"])
