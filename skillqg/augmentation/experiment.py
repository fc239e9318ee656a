"""An augmentation recipe: generators of pairs, and readers trained with and without their pairs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from skillqg.datasets.sources import Source
from skillqg.errors import SkillQGError
from skillqg.models.folder import beside
from skillqg.options import MAX_BEAMS, MAX_PER_PASSAGE
from skillqg.settings import Settings, suggestion
from skillqg.training.recipe import Recipe, overridden

Share = Annotated[float, Field(gt=0, le=1)]
_SET_BY_THE_EXPERIMENT = ("data_dir", "train", "validation", "seed")


class PairSource(Settings):
    # Exactly one of these: a trained generator, or a recipe for one without its data.
    model: str | None = None
    recipe: dict[str, Any] | None = None
    # The part of the labels that `recipe` is trained on.
    share: Share = 1.0
    # The pairs of `skillqg generate`, in place of all beams unchecked.
    verified: bool = False
    # A sample of the unlabelled passages. `None` takes them all.
    passages: int | None = Field(None, ge=1)
    answers_per_passage: int = Field(5, ge=1, le=MAX_PER_PASSAGE)
    beams: int = Field(8, ge=1, le=MAX_BEAMS)

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if (self.model is None) == (self.recipe is None):
            raise ValueError("give either model or recipe")
        return self


class Arm(Settings):
    name: str = Field(min_length=1)
    share: Share = 1.0
    generator: str | None = None
    # An earlier arm. The skills that its reader does worst on in validation get more pairs.
    aim_at: str | None = None


class Experiment(Settings):
    kind: Literal["augmentation"]
    data_dir: Path = Path()
    labelled: Source
    validation: Source
    test: Source
    # Files and folders as `skillqg generate` takes them. Without any, the labelled passages.
    unlabelled: list[Path] = Field(default_factory=list)
    # A recipe for the question-answering model, without its data.
    reader: dict[str, Any]
    generators: dict[str, PairSource] = Field(default_factory=dict)
    # Generated pairs in each arm that has a generator.
    pairs: int = Field(80_000, ge=1)
    arms: list[Arm] = Field(min_length=1)
    seed: int = 0

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        earlier: list[str] = []
        for arm in self.arms:
            if arm.name in earlier:
                raise ValueError(f"two arms are named {arm.name!r}")
            if arm.generator is not None and arm.generator not in self.generators:
                hint = suggestion(arm.generator, self.generators)
                raise ValueError(f"{arm.name}: no generator {arm.generator!r}; {hint}")
            if arm.aim_at is not None and (arm.aim_at not in earlier or arm.generator is None):
                raise ValueError(f"{arm.name}: aim_at needs a generator, and an earlier arm's name")
            earlier.append(arm.name)
        return self


class Setup:
    """An experiment, with the command line's choices and its recipes completed."""

    def __init__(
        self, values: Any, path: Path, data_dir: Path | None, workers: int | None, seed: int | None
    ) -> None:
        self.experiment = experiment = Experiment.checked(values, str(path))
        self.data_dir = (data_dir or path.parent / experiment.data_dir).resolve()
        self.workers, self.seed = workers, experiment.seed if seed is None else seed
        self._path = path

    def model_of(self, source: PairSource) -> str | None:
        return source.model and beside(self._path.parent, source.model)

    def reader_recipe(self, arm: Arm, extra: Sequence[Source] = ()) -> Recipe:
        values = {"tasks": {"answer": 1.0}} | self.experiment.reader
        return self._recipe("reader", values, arm.share, extra)

    def generator_recipe(self, name: str) -> Recipe:
        source = self.experiment.generators[name]
        return self._recipe(f"generators.{name}.recipe", source.recipe or {}, source.share, ())

    def _recipe(
        self, place: str, values: dict[str, Any], share: float, extra: Sequence[Source]
    ) -> Recipe:
        origin = f"{self._path}: {place}"
        if taken := [key for key in _SET_BY_THE_EXPERIMENT if key in values]:
            raise SkillQGError(f"{origin}: leave out {taken[0]}, which the experiment sets")
        labelled = self.experiment.labelled
        data = {
            "train": [labelled.model_copy(update={"share": labelled.share * share}), *extra],
            "validation": [self.experiment.validation],
        }
        recipe = Recipe.checked(values | data, origin).located(self._path.parent, self.data_dir)
        return overridden(recipe, self.workers, self.seed)
