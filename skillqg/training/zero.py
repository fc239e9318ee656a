"""Starting DeepSpeed inside a Ray Train worker."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import nn

from skillqg.engine.hardware import Precision
from skillqg.training.recipe import Recipe

# The default of 5e8 elements would allocate gigabytes for a model that has a few million.
_BUCKET_ELEMENTS = 20_000_000


def start_deepspeed(
    learner: nn.Module, recipe: Recipe, precision: Precision, device: torch.device
) -> Any:
    # DeepSpeed picks its accelerator on import, and would take a GPU that Ray did not grant.
    os.environ["DS_ACCELERATOR"] = device.type
    import deepspeed

    logging.getLogger("DeepSpeed").setLevel(logging.ERROR)
    # Otherwise it tries the compilers for each of its kernels, and builds one for shared memory.
    deepspeed.ops.__compatible_ops__ = {}
    trained = [parameter for parameter in learner.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(
        trained, recipe.learning_rate, betas=(0.9, 0.98), weight_decay=recipe.weight_decay
    )
    config = {
        "train_micro_batch_size_per_gpu": 1,
        # The number of forward passes in a step depends on its tokens.
        "managed_gradient_accumulation": False,
        "gradient_clipping": recipe.max_gradient_norm,
        "bf16": {"enabled": precision is Precision.BF16},
        "zero_optimization": {
            "stage": recipe.resources.zero_stage,
            "reduce_bucket_size": min(_BUCKET_ELEMENTS, sum(p.numel() for p in trained)),
            "allgather_bucket_size": _BUCKET_ELEMENTS,
        },
    }
    engine, *_ = deepspeed.initialize(model=learner, optimizer=optimizer, config=config)
    return engine


@contextmanager
def gathered(learner: nn.Module) -> Iterator[None]:
    """Make whole the trained weights that ZeRO-3 spreads over workers. All workers must enter."""
    import deepspeed

    with deepspeed.zero.GatheredParameters([p for p in learner.parameters() if p.requires_grad]):
        yield
