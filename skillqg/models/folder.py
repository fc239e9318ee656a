"""A model folder: `skillqg.json`, beside either a LoRA adapter or whole weights."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from skillqg import defaults
from skillqg.errors import SkillQGError
from skillqg.records import stable_id
from skillqg.settings import Settings
from skillqg.skills import Skill
from skillqg.storage.locations import file_digest, local_folder, locate

INFO_FILE = "skillqg.json"
BUNDLED = Path(__file__).parent / "bundled"

Kind = Literal["generator", "skill-extractor", "question-classifier", "verifier"]
LayoutName = Literal["encode-once", "paper", "concat-only", "symbol-only", "prompt-only"]
# The last two ask without an answer: one question for a passage at a time, or all in a row.
Task = Literal["propose", "ask", "answer", "ask-one", "ask-all"]


class KnowledgeSettings(Settings):
    """Where a generator's knowledge comes from. The defaults are the SkillQG paper's."""

    model: str = defaults.KNOWLEDGE_MODEL
    # Samples of a focus for each template, and of knowledge for each focus.
    focuses: int = Field(defaults.KNOWLEDGE_PRESETS["paper"]["focuses"], ge=1, le=20)
    samples: int = Field(defaults.KNOWLEDGE_PRESETS["paper"]["samples"], ge=1, le=20)
    # An assertions file, which takes the language model's place.
    conceptnet: Path | None = None
    # Statements that the generator reads beside each answer.
    pieces: int = Field(3, ge=1)


class ModelInfo(BaseModel):
    model_config = ConfigDict(frozen=True)

    format_version: Literal[1] = 1
    kind: Kind
    # The weights under the adapter; `None` when the folder holds whole weights.
    base: str | None
    max_passage_tokens: int
    layout: LayoutName = "encode-once"
    tasks: tuple[Task, ...] = ()
    thresholds: dict[Skill, float] = {}
    knowledge: KnowledgeSettings | None = None
    # Whether the answering model proposes its answers, and adds its own beams to this one's.
    ensemble: bool = False
    # A shift and a slope for a verifier's log-odds, which `benchmarks.calibration` fits.
    calibration: tuple[float, float] = (0.0, 1.0)

    @field_validator("tasks", mode="before")
    @classmethod
    def _without_judge(cls, tasks: object) -> object:
        """Folders from 0.3.0 may name this task, which no command used."""
        return [task for task in tasks if task != "judge"] if isinstance(tasks, list) else tasks

    def save(self, folder: Path) -> None:
        (folder / INFO_FILE).write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    info: ModelInfo

    @property
    def weights(self) -> str:
        """The Hugging Face name or folder that holds the whole weights and the tokenizer."""
        return self.info.base or str(self.path)

    @property
    def asks_freely(self) -> bool:
        return not {"ask-one", "ask-all"}.isdisjoint(self.info.tasks)

    def digest(self) -> str:
        """Changes with the weights and settings, and not with the folder's place or its logs."""
        endings = (".json", ".safetensors")
        files = sorted(each for each in self.path.iterdir() if each.suffix in endings)
        return stable_id([file_digest(each) for each in files if each.name != "recipe.json"])

    def require(self, *tasks: Task) -> None:
        if missing := [task for task in tasks if task not in self.info.tasks]:
            raise SkillQGError(
                f"{self.path}: this model was not trained to {' or '.join(missing)}; "
                "add that to its recipe's tasks, or use another model"
            )


def bundled_names() -> list[str]:
    return sorted(path.parent.name for path in BUNDLED.glob(f"*/{INFO_FILE}"))


def pinned_name(name: str | Path) -> str:
    """A name that means the same in every process. A bundled name wins over a folder."""
    return str(name if name in bundled_names() else locate(name).resolve())


def beside(folder: Path, model: str) -> str:
    """The model's absolute path if it is a folder in `folder`, and otherwise its name."""
    is_folder = model not in bundled_names() and (folder / model).is_dir()
    return str((folder / model).resolve()) if is_folder else model


def open_model(name: str | Path, kind: Kind) -> ModelFolder:
    # An absolute path replaces the folder that it is joined to.
    path = BUNDLED / local_folder(locate(pinned_name(name)), deep=False)
    try:
        info = ModelInfo.model_validate_json((path / INFO_FILE).read_bytes())
    except OSError:
        raise SkillQGError(
            f"{name}: not a bundled model ({', '.join(bundled_names())}), "
            f"nor a folder with a {INFO_FILE}"
        ) from None
    except ValidationError as error:
        raise SkillQGError(
            f"{path / INFO_FILE}: damaged, or written by a newer skillqg "
            f"({error.errors()[0]['msg']})"
        ) from None
    if info.kind != kind:
        raise SkillQGError(f"{name}: this is a {info.kind} model, but a {kind} is needed")
    return ModelFolder(path, info)
