"""Running an experiment. Each step leaves a file, so the same command resumes."""

import json
import random
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path

import torch

from skillqg.augmentation.experiment import Arm, Setup
from skillqg.augmentation.mixing import need_by_skill, sample_pairs
from skillqg.batch.jobs import GenerateJob, OvergenerateJob
from skillqg.batch.placement import run_job
from skillqg.corpus.documents import Document, read_documents
from skillqg.corpus.passages import cut_passages
from skillqg.datasets.example import Example, passages_of
from skillqg.datasets.rows import read_rows
from skillqg.datasets.sources import Source
from skillqg.errors import SkillQGError
from skillqg.evaluation.catalogue import EvaluationTask, choose_metrics
from skillqg.evaluation.items import Prediction, pair_up
from skillqg.evaluation.overlap import rouge_l
from skillqg.evaluation.predictions import predict, read_predictions, requests_for
from skillqg.evaluation.report import Report, make_report
from skillqg.evaluation.saving import ReportFiles
from skillqg.export.output import OutputFile
from skillqg.models.folder import open_model
from skillqg.models.tokenizer import Tokenizer
from skillqg.options import GenerateOptions, ModelOptions
from skillqg.records import Passage, Row, stable_id
from skillqg.skills import Skill
from skillqg.tally import Tally
from skillqg.training.plan import make_plan
from skillqg.training.run import train

_MARKER = ".augmentation"
_ANSWER = EvaluationTask.ANSWER


def _folder_name(name: str) -> str:
    """Readable, and distinct for distinct names."""
    return f"{'-'.join(re.findall('[a-z0-9]+', name.lower()))[:40]}-{stable_id(name)[:4]}"


class Augmentation:
    def __init__(
        self, setup: Setup, output: Path, address: str | None, show: Callable[[str], None]
    ) -> None:
        self._setup, self._experiment = setup, setup.experiment
        self._output, self._address, self._show = output.resolve(), address, show

    def run(self) -> Report:
        experiment, data_dir = self._experiment, self._setup.data_dir
        self._check()
        test = experiment.test.read(data_dir)
        self._claim()
        predictions = {}
        for arm in experiment.arms:
            self._show(f"== {arm.name}")
            extra = [Source(format="rows", path=str(self._pairs(arm)))] if arm.generator else []
            recipe = self._setup.reader_recipe(arm, extra)
            train(recipe, self._reader(arm.name), self._address, self._show)
            predictions[arm.name] = self._answers(arm.name, test)
        metrics = choose_metrics(_ANSWER, (), torch.device("cpu"))
        report = make_report(_ANSWER, experiment.test.title, test, predictions, metrics)
        ReportFiles(self._output, overwrite=True).write(report)
        return report

    def _check(self) -> None:
        """Find a wrong setting now, and not hours into the run."""
        make_plan(self._setup.reader_recipe(self._experiment.arms[0]))
        for name, source in self._experiment.generators.items():
            if model := self._setup.model_of(source):
                open_model(model, "generator").require("ask")
            else:
                make_plan(self._setup.generator_recipe(name))

    def _claim(self) -> None:
        self._output.mkdir(parents=True, exist_ok=True)
        if not (self._output / _MARKER).exists() and any(self._output.iterdir()):
            raise SkillQGError(
                f"{self._output}: already holds other files; name a new folder with -o"
            )
        (self._output / _MARKER).touch()

    def _reader(self, arm: str) -> Path:
        return self._output / "readers" / _folder_name(arm)

    def _answers(self, arm: str, examples: Sequence[Example]) -> list[Prediction]:
        file = self._reader(arm) / f"answers-{stable_id(examples)}.jsonl"
        if not file.exists():
            options = ModelOptions(model=str(self._reader(arm)), beams=1)
            rows = predict(
                _ANSWER,
                requests_for(_ANSWER, examples),
                options,
                self._setup.workers,
                self._address,
            )
            OutputFile(file).write([rows])
        return read_predictions(file, _ANSWER, examples)

    def _need(self, arm: str) -> dict[Skill, float]:
        """From all of the validation split: training may read only a share of it."""
        whole = self._experiment.validation.model_copy(update={"share": 1.0})
        examples, scores = whole.read(self._setup.data_dir), defaultdict(list)
        for item in pair_up(_ANSWER, examples, self._answers(arm, examples)):
            scores[item.skill].append(max(rouge_l(item.prediction, r) for r in item.references))
        return need_by_skill({skill: statistics.mean(each) for skill, each in scores.items()})

    def _pairs(self, arm: Arm) -> Path:
        pool = list(read_rows(self._pool(str(arm.generator)), {}))
        need = self._need(arm.aim_at) if arm.aim_at else None
        pairs = sample_pairs(pool, self._experiment.pairs, self._setup.seed, need)
        if not pairs:
            raise SkillQGError(f"{arm.generator}: wrote no pairs; give it more passages")
        mix = ", ".join(f"{s} {n:,}" for s, n in Counter(e.skill for e in pairs).most_common())
        self._show(f"{len(pairs):,} of {len(pool):,} generated pairs: {mix}")
        file = self._output / "pairs" / f"{_folder_name(arm.name)}-{stable_id(pairs)[:8]}.jsonl"
        columns = ("passage", "question", "answer", "skill")
        rows = [{column: getattr(each, column) for column in columns} for each in pairs]
        OutputFile(file, overwrite=True).write([rows])
        return file

    @cached_property
    def _documents(self) -> list[Document]:
        experiment, data_dir = self._experiment, self._setup.data_dir
        if not experiment.unlabelled:
            texts = passages_of(experiment.labelled.read(data_dir))
            return [Document(stable_id(text), text) for text in texts]
        tally = Tally()
        documents = list(read_documents([data_dir / each for each in experiment.unlabelled], tally))
        if tally.problems:
            raise SkillQGError(tally.problems[0])
        return documents

    def _pool(self, name: str) -> Path:
        """The file of all that a generator writes."""
        source, setup = self._experiment.generators[name], self._setup
        model = setup.model_of(source)
        if model is None:
            model = str(self._output / "generators" / _folder_name(name))
            train(setup.generator_recipe(name), Path(model), self._address, self._show)
        folder = open_model(model, "generator")
        count, limit = Tokenizer(folder.weights).count, folder.info.max_passage_tokens
        passages = list(cut_passages(self._documents, count, limit, Tally()))
        random.Random(setup.seed).shuffle(passages)
        passages = passages[: source.passages]
        key = stable_id(
            json.dumps(source.model_dump(), sort_keys=True),
            setup.seed,
            [passage.id for passage in passages],
        )
        file = self._output / "pools" / f"{_folder_name(name)}-{key[:8]}.jsonl"
        if not file.exists():
            self._show(f"generating from {len(passages):,} passage(s) with {name}")
            options = ModelOptions(model=model, beams=source.beams, seed=setup.seed)
            with closing(self._generated(name, options, passages)) as batches:
                OutputFile(file).write(batches)
        return file

    def _generated(
        self, name: str, options: ModelOptions, passages: Sequence[Passage]
    ) -> Generator[list[Row], None, None]:
        source, where = self._experiment.generators[name], (self._setup.workers, self._address)
        if source.verified:
            job = GenerateJob(GenerateOptions(per_passage=source.answers_per_passage))
            for questions, _ in run_job(job, options, passages, *where):
                yield [question.to_row() for question in questions]
        else:
            unchecked = OvergenerateJob(source.answers_per_passage)
            for rows, _ in run_job(unchecked, options, passages, *where):
                yield [row for row in rows if row["question"]]
