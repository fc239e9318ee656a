"""A training recipe: what to train, on what, and how."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import Field, model_validator

from skillqg.datasets.sources import Source
from skillqg.engine.hardware import Precision
from skillqg.errors import SkillQGError
from skillqg.models.folder import Kind, KnowledgeSettings, LayoutName, Task, beside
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
    # Whether the model is to be used together with the answering model.
    ensemble: bool = False
    max_passage_tokens: int = Field(512, ge=16)
    # `None` trains all the weights.
    lora: Lora | None = Lora()
    # What a generator reads beside the passage when it asks.
    knowledge: KnowledgeSettings | None = None
    # Outputs of `skillqg elicit`. Training elicits only what they lack.
    stored_knowledge: list[Path] = Field(default_factory=list)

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
        if self.knowledge and (self.kind != "generator" or "ask" not in self.tasks):
            raise ValueError("knowledge is for a generator that has the task ask")
        if self.stored_knowledge and not self.knowledge:
            raise ValueError("stored_knowledge needs knowledge; `knowledge: {}` is the paper's")
        return self

    def located(self, folder: Path, data_dir: Path | None) -> Self:
        """With absolute paths. Data files start at `data_dir`, and the others at `folder`."""
        data_dir = (data_dir or folder / self.data_dir).resolve()
        changes: dict[str, Any] = {
            "data_dir": data_dir,
            "stored_knowledge": [(folder / path).resolve() for path in self.stored_knowledge],
        }
        for split in ("train", "validation"):
            # Pointers come with their recipe; only what they point to is outside data.
            changes[split] = [
                each.model_copy(update={"path": str((folder / each.path).resolve())})
                if each.format == "pointers"
                else each
                for each in getattr(self, split)
            ]
        for key, name in (("base", self.base), ("start_from", self.start_from)):
            if name:
                changes[key] = beside(folder, name)
        if self.knowledge:
            assertions = self.knowledge.conceptnet
            changes["knowledge"] = self.knowledge.model_copy(
                update={
                    "model": beside(folder, self.knowledge.model),
                    "conceptnet": assertions and data_dir / assertions,
                }
            )
        return self.model_copy(update=changes)


def read_yaml(path: Path, extending: tuple[Path, ...] = ()) -> Any:
    """A recipe's keys, over those of the recipe beside it that it `extends`."""
    try:
        values = yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise SkillQGError(f"{path}: {error.strerror}") from None
    except yaml.YAMLError as error:
        raise SkillQGError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(values, dict):
        raise SkillQGError(f"{path}: a recipe is a mapping of keys to values")
    if "extends" not in values:
        return values
    parent = path.parent / str(values.pop("extends"))
    # In another folder, its relative paths would mean something else.
    if parent.parent != path.parent or parent in (path, *extending):
        raise SkillQGError(f"{path}: extends must name another recipe in the same folder")
    return read_yaml(parent, (path, *extending)) | values


def checked_recipe(
    values: Any, path: Path, data_dir: Path | None, workers: int | None, seed: int | None
) -> Recipe:
    """The recipe of a file. Its relative paths start at the file, and come back absolute."""
    recipe = Recipe.checked(values, str(path)).located(path.parent, data_dir)
    return overridden(recipe, workers, seed)


def overridden(recipe: Recipe, workers: int | None, seed: int | None) -> Recipe:
    changes: dict[str, Any] = {}
    if workers is not None:
        changes["resources"] = Resources.checked({**dict(recipe.resources), "workers": workers})
    if seed is not None:
        changes["seed"] = seed
    return recipe.model_copy(update=changes)
