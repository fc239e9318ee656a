"""The API's requests and answers. Their docstrings and descriptions are the OpenAPI docs."""

from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    model_validator,
)
from pydantic_core import to_json, to_jsonable_python

from skillqg.corpus.documents import Document
from skillqg.export.catalogue import DEFAULT_TITLE
from skillqg.options import GenerateOptions
from skillqg.records import Passage, Question
from skillqg.serving import limits
from skillqg.settings import Settings
from skillqg.skills import Skill, parse_skill, parse_skills
from skillqg.tally import Tally
from skillqg.text.readability import reading_grade

_EXAMPLE = "The dam burst because nobody had cleared its spillway."


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("there is no text")
    return text


def _skills(names: object) -> tuple[Skill, ...]:
    if not isinstance(names, str | list | None):
        raise ValueError(f"give a list of any of {', '.join(Skill)}")
    return parse_skills(names)


def _encodable(metadata: dict[str, JsonValue]) -> dict[str, JsonValue]:
    """JSON can spell half of a surrogate pair, which no output can hold."""
    to_json(metadata)
    return metadata


Name = Annotated[str, Field(max_length=limits.LINE_CHARACTERS)]
Line = Annotated[Name, AfterValidator(_not_blank)]
# What the service wrote itself has no limit but the body's, so that it is always taken back.
Written = Annotated[str, Field(max_length=limits.LARGE_BODY_BYTES)]
PassageText = Annotated[
    str,
    Field(max_length=limits.PASSAGE_CHARACTERS, examples=[_EXAMPLE]),
    AfterValidator(_not_blank),
]
Grade = Annotated[float, Field(description="The question's Flesch-Kincaid reading grade.")]


class TextRequest(Settings):
    text: Annotated[
        str,
        Field(max_length=limits.TEXT_CHARACTERS, description="Long text is cut into passages."),
        AfterValidator(_not_blank),
    ] = Field(examples=[_EXAMPLE])
    doc_id: Name = Field("0", description="Copied to the records, and part of their ids.")

    def document(self) -> Document:
        return Document(self.doc_id, self.text)


class QuestionsRequest(TextRequest, GenerateOptions):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"text": _EXAMPLE, "skills": ["analyze"]}]}
    )

    skills: Annotated[tuple[Skill, ...], BeforeValidator(_skills)] = tuple(Skill)
    avoid: tuple[Name, ...] = Field(
        (), max_length=limits.AVOIDED_ANSWERS, description="Answers not to ask about again."
    )
    stream: bool = Field(False, description="Answer with a line of JSON for each passage.")

    def options(self) -> GenerateOptions:
        return GenerateOptions.checked(self.model_dump(include=set(GenerateOptions.model_fields)))


class AskRequest(Settings):
    passage: PassageText
    answer: Line = Field(examples=["nobody had cleared its spillway"])
    skill: Annotated[Skill, BeforeValidator(lambda name: parse_skill(name))] | None = Field(
        None, description="Without one, the model picks the likeliest."
    )


class AnswerRequest(Settings):
    passage: PassageText
    question: Line = Field(examples=["Why did the dam burst?"])


class AnnotateRequest(AnswerRequest):
    answer: Line


class Record(Settings):
    """A verified pair. Evidence offsets count the code points of `passage`."""

    id: Written
    doc_id: Written
    passage_id: Written
    passage: PassageText
    question: Line
    answer: Line
    skill: Skill
    evidence_start: int = Field(ge=0)
    evidence_end: int = Field(ge=0)
    score: float = Field(ge=0, le=1)
    location: Written | None = None
    metadata: Annotated[dict[str, JsonValue], AfterValidator(_encodable)] | None = None
    knowledge: Written | None = None
    choices: tuple[Line, ...] | None = Field(None, min_length=2, max_length=26)
    grade: Grade | None = None

    @model_validator(mode="after")
    def _require_consistency(self) -> Self:
        if not self.evidence_start <= self.evidence_end <= len(self.passage):
            raise ValueError("the evidence is not within the passage")
        if self.choices and self.choices.count(self.answer) != 1:
            raise ValueError("the answer must be among the choices, once")
        return self

    @classmethod
    def of(cls, question: Question) -> "Record":
        return cls.model_construct(**vars(question), grade=reading_grade(question.question))

    def as_question(self) -> Question:
        return Question(**self.model_dump(exclude={"grade"}))


class ExportRequest(Settings):
    format: Name = Field(description="A name from `GET /v1/info`.", examples=["squad"])
    title: Name = DEFAULT_TITLE
    questions: list[Record] = Field(min_length=1, max_length=limits.EXPORTED_QUESTIONS)


class Summary(BaseModel):
    """Counts of passages, and of pairs by skill or by the reason for dropping them."""

    processed: int
    skipped: dict[str, int]
    kept: dict[str, int]
    dropped: dict[str, int]
    short_passages: int
    rejected: int
    problems: list[str]

    @classmethod
    def of(cls, tally: Tally) -> Self:
        return cls(**tally.counts())


class Questions(BaseModel):
    questions: list[Record]
    summary: Summary


class PassageQuestions(BaseModel):
    """A line of a stream."""

    passage_id: str
    passage: str
    questions: list[Record]


class Pair(BaseModel):
    """It is not verified."""

    question: str
    answer: str
    evidence_start: int
    evidence_end: int
    grade: Grade


class Asked(Pair):
    skill: Skill


class PassageSkills(BaseModel):
    passage_id: str
    passage: str
    skills: list[Skill] = Field(description="Those that `/v1/questions` would try.")
    probabilities: dict[Skill, float]


class Skills(BaseModel):
    passages: list[PassageSkills]


class CutPassage(BaseModel):
    passage_id: str
    doc_id: str
    passage: str
    location: str | None
    metadata: dict[str, Any] | None

    @classmethod
    def of(cls, passage: Passage) -> Self:
        # A table's cells may hold dates, bytes and NaN.
        metadata = to_jsonable_python(
            passage.metadata, fallback=str, bytes_mode="base64", inf_nan_mode="null"
        )
        return cls(
            passage_id=passage.id,
            doc_id=passage.doc_id,
            passage=passage.text,
            location=passage.location,
            metadata=metadata,
        )


class Passages(BaseModel):
    passages: list[CutPassage]
    summary: Summary


class ExportFormat(BaseModel):
    name: str
    label: str
    audience: str


class Info(BaseModel):
    formats: list[ExportFormat]
    suffixes: list[str] = Field(description="The endings of the files that can be uploaded.")
    max_upload_bytes: int


class Fault(BaseModel):
    detail: str = Field(description="One line: the cause and the way out.")
