"""The examples that systems are scored on."""

import random
from pathlib import Path

from skillqg.datasets.example import passages_of
from skillqg.datasets.sources import Source
from skillqg.errors import SkillQGError
from skillqg.evaluation.catalogue import EvaluationTask
from skillqg.evaluation.items import Prediction
from skillqg.evaluation.predictions import read_predictions


class References:
    def __init__(self, source: Source, task: EvaluationTask, sample: int | None = None) -> None:
        self.task, self.title = task, source.title
        # Nobody can be asked for a question that has no answer.
        examples = [e for e in source.read(Path()) if e.answer or task is EvaluationTask.ANSWER]
        if not examples:
            raise SkillQGError(f"{source.path}: holds no answered question")
        passages = passages_of(examples)
        if sample and sample < len(passages):
            self.title += f", {sample:,} of {len(passages):,} passages"
            passages = random.Random(0).sample(passages, sample)
        self._all, self._chosen = examples, set(passages)
        self.examples = [example for example in examples if example.passage in self._chosen]

    def read(self, file: Path) -> list[Prediction]:
        """The sample's predictions, from a file that covers the sample or all of the data."""
        try:
            return read_predictions(file, self.task, self.examples)
        except SkillQGError:
            everything = read_predictions(file, self.task, self._all)
            return [each for each in everything if each.passage in self._chosen]
