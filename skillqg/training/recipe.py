"""A training recipe: what to train, on what, and how."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import Field, model_validator

from skillqg.datasets.sources import Source
from skillqg.engine.hardware import Precision
from skillqg.errors import SkillQGError
from skillqg.models.folder import Kind, LayoutName, Task, bundled_names
from skillqg.settings import Settings


class Lora(Settings):
    rank: int = Field(16, ge=1)
    alpha: float = Field(32.0, gt=0)
    # Encoder layers below this one stay as they are, which spares their backward pass.
    first_encoder_layer: int = Field(0, ge=0)


class Resources(Settings):
    """Where a run trains. These do not change what it learns."""

    workers: int = Field(1, ge=1)
    # `None` uses GPUs when the cluster has any.
    gpu: bool | None = None
    zero_stage: Literal[1, 2, 3] = 2
    # A worker splits its share of a step into forward passes of about this many tokens.
    max_batch_tokens: int = Field(4096, ge=1)
    max_worker_restarts: int = Field(3, ge=0)


class Recipe(Settings):
    kind: Kind = "generator"
    # Exactly one of these: pretrained weights, or an earlier model to continue from.
    base: str | None = None
    start_from: str | None = None
    layout: LayoutName = "encode-once"
    # Each task's weight in the loss.
    tasks: dict[Task, Annotated[float, Field(gt=0)]] = Field(
        {"propose": 1.0, "ask": 1.0, "answer": 1.0}, min_length=1
    )
    max_passage_tokens: int = Field(512, ge=16)
    # `None` trains all the weights.
    lora: Lora | None = Lora()

    data_dir: Path = Path()
    train: list[Source] = Field(min_length=1)
    validation: list[Source] = Field(min_length=1)

    # Encoder inputs in one update, over all workers: passages, or questions in the paper layout.
    batch_size: int = Field(8, ge=1)
    max_steps: int | None = Field(None, ge=1)
    learning_rate: float = Field(7e-4, gt=0)
    warmup_share: float = Field(0.05, ge=0, lt=1)
    weight_decay: float = Field(0.01, ge=0)
    max_gradient_norm: float = Field(1.0, gt=0)
    dropout: float = Field(0.0, ge=0, lt=1)
    precision: Precision = Precision.AUTO
    seed: int = 0
    # Steps between validations, each of which also saves a checkpoint.
    validate_every: int = Field(200, ge=1)
    resources: Resources = Resources()

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if (self.base is None) == (self.start_from is None):
            raise ValueError(
                "give either base (pretrained weights) or start_from (a skillqg model)"
            )
        if self.precision is Precision.INT8 and self.lora is None:
            raise ValueError("int8 is for frozen weights, so it needs lora")
        return self


def load_recipe(
    path: Path, data_dir: Path | None = None, workers: int | None = None, seed: int | None = None
) -> Recipe:
    """Read a recipe file. Its relative paths start at the file, and come back absolute."""
    try:
        values = yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise SkillQGError(f"{path}: {error.strerror}") from None
    except yaml.YAMLError as error:
        raise SkillQGError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None
    recipe = Recipe.checked(values, str(path))
    changes: dict[str, Any] = {"data_dir": (data_dir or path.parent / recipe.data_dir).resolve()}
    for key, name in (("base", recipe.base), ("start_from", recipe.start_from)):
        if name and name not in bundled_names() and (path.parent / name).is_dir():
            changes[key] = str((path.parent / name).resolve())
    if workers is not None:
        changes["resources"] = Resources.checked({**dict(recipe.resources), "workers": workers})
    if seed is not None:
        changes["seed"] = seed
    return recipe.model_copy(update=changes)
