"""The Python interface."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from skillqg import defaults
from skillqg.batch.jobs import GenerateJob, Item, Job, Result
from skillqg.batch.placement import even_shards, run_locally
from skillqg.batch.row_jobs import AnswerJob, AskJob, RowJob
from skillqg.corpus.documents import Document
from skillqg.corpus.passages import cut_passages
from skillqg.corpus.rows import TableRow
from skillqg.errors import SkillQGError
from skillqg.options import GenerateOptions, ModelOptions
from skillqg.records import Question, Row
from skillqg.stages.pipeline import Pipeline
from skillqg.tally import Tally

__all__ = ["Question", "QuestionGenerator"]


class QuestionGenerator:
    """Runs the pipeline in this process, on all of its cores or its GPU.

    Models load on first use and stay loaded, so make one generator and reuse it:

        generator = QuestionGenerator()
        for pair in generator.generate(text, skills=["analyze"]):
            print(pair.question, pair.answer)

    After each call, `tally` holds its counts: kept, dropped and skipped, by reason.
    """

    def __init__(
        self,
        model: str | Path = defaults.MODEL,
        *,
        skill_model: str | Path = defaults.SKILL_MODEL,
        answer_model: str | Path = defaults.MODEL,
        verifier: str | Path = defaults.VERIFIER,
        beams: int | None = None,
        seed: int = 0,
        device: str = "auto",
        precision: str = "auto",
    ) -> None:
        named = zip(defaults.MODEL_ROLES, (model, skill_model, answer_model, verifier), strict=True)
        models = {role: str(name) for role, name in named}
        settings = {"beams": beams, "seed": seed, "device": device, "precision": precision}
        self._pipeline = Pipeline(ModelOptions.checked(models | settings))
        self.tally = Tally()

    def generate(
        self,
        texts: str | Iterable[str] | Mapping[str, str],
        skills: str | Iterable[str] | None = None,
        per_passage: int = defaults.PER_PASSAGE,
        min_score: float = defaults.MIN_SCORE,
        choices: int | None = None,
        max_grade: float | None = None,
    ) -> list[Question]:
        """Verified pairs for a text, or several. `doc_id` is a text's key, or else its index."""
        settings = {"skills": skills, "per_passage": per_passage, "min_score": min_score}
        job = GenerateJob(
            GenerateOptions.checked(settings | {"choices": choices, "max_grade": max_grade})
        )
        named = (
            texts.items()
            if isinstance(texts, Mapping)
            else enumerate([texts] if isinstance(texts, str) else texts)
        )
        documents = [Document(str(name), text) for name, text in named]
        for document in documents:
            if not isinstance(document.text, str):
                raise SkillQGError(f"text {document.id} is {type(document.text).__name__}, not str")
        generator, tally = self._pipeline.generator, Tally()
        limit = generator.folder.info.max_passage_tokens
        return self._run(
            job, list(cut_passages(documents, generator.tokenizer.count, limit, tally)), tally
        )

    def ask(self, passage: str, answer: str, skill: str | None = None) -> str:
        """A question that has this answer. Without a skill, the model picks the likeliest."""
        return self._complete_one(AskJob(), {"passage": passage, "answer": answer, "skill": skill})

    def answer(self, passage: str, question: str) -> str:
        return self._complete_one(AnswerJob(), {"passage": passage, "question": question})

    def ask_rows(self, rows: Iterable[Mapping[str, Any]]) -> list[Row]:
        """Rows of `passage`, `answer` and `skill` gain `question`. Faster than single calls."""
        return self._complete(AskJob(), rows)

    def answer_rows(self, rows: Iterable[Mapping[str, Any]]) -> list[Row]:
        """Rows of `passage` and `question` gain `answer`."""
        return self._complete(AnswerJob(), rows)

    def _complete_one(self, job: RowJob, row: Row) -> str:
        (completed,) = self._run(job, [job.request(TableRow(job.tasks[0], 1, row))], Tally())
        if self.tally.problems:
            raise SkillQGError(self.tally.problems[0])
        return str(completed[job.new_column])

    def _complete(self, job: RowJob, rows: Iterable[Mapping[str, Any]]) -> list[Row]:
        requests = [
            job.request(TableRow(f"row {n}", n, dict(row))) for n, row in enumerate(rows, 1)
        ]
        completed = self._run(job, requests, Tally())
        for problem in self.tally.problems:
            warnings.warn(problem, stacklevel=3)
        return completed

    def _run(self, job: Job[Item, Result], items: Sequence[Item], tally: Tally) -> list[Result]:
        results: list[Result] = []
        pipeline = self._pipeline
        job.check(pipeline.options)
        shards = even_shards(job, pipeline.device.type, items)
        for _, found, counts in run_locally(job, pipeline, shards.__getitem__, range(len(shards))):
            results += found
            tally.add(counts)
        self.tally = tally
        return results
