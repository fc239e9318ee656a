"""What a run's folder says of itself, and whether a command may go on with it."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any, Literal

from pydantic import BaseModel, Field

from skillqg.errors import SkillQGError


class InputRecord(BaseModel):
    name: str
    # For people to read. An input may move, as long as its name and content stay.
    location: str
    size: int
    digest: str


class IntakeRecord(BaseModel):
    """The files that joined the run together. Their shards follow those of earlier intakes."""

    inputs: list[InputRecord]
    shards: int
    # Of those shards' text, so that a release that reads the files otherwise cannot mix in.
    digest: str


class Manifest(BaseModel):
    format_version: Literal[1] = 1
    skillqg: str = Field(default_factory=lambda: version("skillqg"))
    command: str
    models: dict[str, str]
    # A model stands here as a digest of its files.
    settings: dict[str, Any]
    precision: str
    shard_size: int
    finished: bool = False
    counts: dict[str, Any] = {}
    intakes: list[IntakeRecord] = []

    @property
    def shards(self) -> int:
        return sum(intake.shards for intake in self.intakes)

    def begun(self, last_shard: int) -> "Manifest":
        """Without the intakes after `last_shard`'s. Nothing came of those, so they may change."""
        intakes, first = [], 0
        for intake in self.intakes:
            if first <= last_shard:
                intakes.append(intake)
            first += intake.shards
        return self.model_copy(update={"intakes": intakes})

    def require_settings(self, folder: object, wanted: "Manifest") -> None:
        ours, theirs = (
            {
                "command": m.command,
                **m.settings,
                "precision": m.precision,
                "shard_size": m.shard_size,
            }
            for m in (self, wanted)
        )
        if self.command == wanted.command and (
            new := sorted(set(wanted.models) - set(self.models))
        ):
            raise SkillQGError(
                f"{folder}: was begun by skillqg {self.skillqg}, which had no {new[0]}; "
                "finish it with that release, or name a new folder"
            )
        for key in ours | theirs:
            if ours.get(key) != theirs.get(key):
                was = f"{self.models[key]}, as it then was" if key in self.models else ours.get(key)
                raise _refusal(folder, f"its {key.replace('_', ' ')} differs (the run has {was})")

    def require_inputs(self, folder: object, found: Mapping[str, InputRecord]) -> None:
        for record in (each for intake in self.intakes for each in intake.inputs):
            if record.name not in found:
                raise _refusal(folder, f"its input {record.location} is missing")
            if found[record.name].digest != record.digest:
                raise _refusal(folder, f"its input {found[record.name].location} has changed")

    def require_text(self, folder: object, intakes: Sequence[IntakeRecord]) -> None:
        if any(a.digest != b.digest for a, b in zip(self.intakes, intakes, strict=False)):
            raise _refusal(
                folder, f"its inputs now read otherwise than under skillqg {self.skillqg}"
            )


def _refusal(folder: object, cause: str) -> SkillQGError:
    return SkillQGError(
        f"{folder}: holds another run: {cause}; undo the change to resume, or name a new folder"
    )
