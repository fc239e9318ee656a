"""The settings of a run, shared by the library, the command line and Ray workers."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from skillqg import defaults
from skillqg.settings import Settings
from skillqg.skills import Skill, parse_skills

MAX_BEAMS = 16
MAX_PER_PASSAGE = 50
MAX_CHOICES = 6


class ModelOptions(Settings):
    model: str = defaults.MODEL
    skill_model: str = defaults.SKILL_MODEL
    answer_model: str = defaults.MODEL
    verifier: str = defaults.VERIFIER
    beams: int | None = Field(None, ge=1, le=MAX_BEAMS)
    seed: int = 0
    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "int8", "bf16", "fp32"] = "auto"

    @property
    def search_beams(self) -> int:
        return self.beams or defaults.BEAMS

    @property
    def candidate_beams(self) -> int:
        return self.beams or defaults.CANDIDATE_BEAMS


class GenerateOptions(Settings):
    skills: Annotated[tuple[Skill, ...], BeforeValidator(parse_skills)] = tuple(Skill)
    per_passage: int = Field(defaults.PER_PASSAGE, ge=1, le=MAX_PER_PASSAGE)
    min_score: float = Field(defaults.MIN_SCORE, ge=0, le=1)
    # The number of options of a multiple-choice question.
    choices: int | None = Field(None, ge=2, le=MAX_CHOICES)
    max_grade: float | None = Field(None, ge=0)
