"""Each kind of work, as each of its interfaces takes it."""

import json
import statistics
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar, NamedTuple

import yaml

from benchmarks.service import Service
from benchmarks.workloads import STORY, asking_recipe, passages_in, row_of, sample_of, spread
from skillqg import QuestionGenerator
from skillqg.corpus.tables import read_table
from skillqg.datasets.fairytaleqa import read_fairytaleqa
from skillqg.evaluation.overlap import rouge_l
from skillqg.export.output import OutputFile
from skillqg.export.run import Export, ExportOptions
from skillqg.records import Passage, Row, question_about

LIBRARY, CLI, RAY, HTTP = "Library", "CLI", "Ray job", "HTTP"


class Inputs(NamedTuple):
    fairytaleqa: Path
    book: Path
    # Multiplies the large inputs' sizes.
    scale: float


class Work(ABC):
    """One input of one kind of work. Each interface gives what `quality` takes."""

    name: ClassVar[str]
    interfaces: ClassVar[tuple[str, ...]] = (LIBRARY, CLI, RAY, HTTP)
    unit: ClassVar[str] = "passages"
    large: ClassVar[int]
    output: ClassVar[str] = "out.jsonl"

    def __init__(self, inputs: Inputs, large: bool, folder: Path) -> None:
        self.inputs, self.folder = inputs, folder
        self.count = max(2, round(self.large * inputs.scale)) if large else 1
        self.file = folder / "in.jsonl"
        OutputFile(self.file).write([self.rows])

    @cached_property
    def rows(self) -> list[Row]:
        chosen = spread(passages_in([self.inputs.book]), self.count)
        return [{"text": passage.text} for passage in chosen]

    def command(self) -> list[object]:
        return [self.name, self.file]

    def written(self, output: Path) -> list[Row]:
        return [row.values for row in read_table(output, [])]

    def in_library(self, generator: QuestionGenerator) -> list[Row]:
        raise NotImplementedError

    def over_http(self, service: Service) -> list[Row]:
        raise NotImplementedError

    @abstractmethod
    def quality(self, found: Sequence[Row]) -> str: ...


def _scored(found: Sequence[Row], product: str) -> str:
    return f"{len(found):,} {product}, score {statistics.mean(row['score'] for row in found):.2f}"


class Generate(Work):
    name, large = "generate", 64

    def in_library(self, generator: QuestionGenerator) -> list[Row]:
        return [pair.to_row() for pair in generator.generate(row["text"] for row in self.rows)]

    def over_http(self, service: Service) -> list[Row]:
        return service.questions(row["text"] for row in self.rows)

    def quality(self, found: Sequence[Row]) -> str:
        return _scored(found, "pairs")


class Ask(Work):
    name, unit, large = "ask", "rows", 384
    given: ClassVar[tuple[str, ...]] = ("passage", "answer", "skill")
    wanted: ClassVar[str] = "question"

    @cached_property
    def references(self) -> list[Row]:
        examples = list(read_fairytaleqa(self.inputs.fairytaleqa, "test"))
        return list(map(row_of, examples[: self.count]))

    @cached_property
    def rows(self) -> list[Row]:
        return [{column: row[column] for column in self.given} for row in self.references]

    def in_library(self, generator: QuestionGenerator) -> list[Row]:
        return list(getattr(generator, f"{self.name}_rows")(self.rows))

    def over_http(self, service: Service) -> list[Row]:
        return service.post_all(self.name, self.rows)

    def quality(self, found: Sequence[Row]) -> str:
        texts = ([row[self.wanted] for row in own] for own in (found, self.references))
        return f"ROUGE-L {statistics.mean(map(rouge_l, *texts)):.3f}"


class Answer(Ask):
    name, given, wanted = "answer", ("passage", "question"), "answer"


class Evaluate(Ask):
    name, interfaces, output = "evaluate", (CLI, RAY), "out.json"
    given = ("passage", "question", "answer", "skill")

    def command(self) -> list[object]:
        return [*super().command(), "--metrics", "rouge-l,bleu-4"]

    def written(self, output: Path) -> list[Row]:
        return list(json.loads(output.read_bytes())["systems"])

    def quality(self, found: Sequence[Row]) -> str:
        return f"ROUGE-L {found[0]['scores']['ROUGE-L']['all']['value']:.3f}"


class Elicit(Work):
    name, interfaces, large = "elicit", (CLI, RAY), 4

    def quality(self, found: Sequence[Row]) -> str:
        return _scored(found, "pieces")


class Why(Work):
    name, interfaces, large = "why", (CLI, RAY), 256

    @cached_property
    def rows(self) -> list[Row]:
        # Most passages state no cause, and an input without any is an error.
        return [{"text": STORY.read_text()}, *super().rows[1:]]

    def quality(self, found: Sequence[Row]) -> str:
        return f"{len(found):,} pairs"


class Train(Work):
    name, interfaces, large, output = "train", (RAY,), 96, "model"

    def command(self) -> list[object]:
        data = self.inputs.fairytaleqa
        examples = sample_of(data, "train", self.count), sample_of(data, "val", 12)
        settings = asking_recipe(*examples, self.folder).model_dump(mode="json")
        (recipe := self.folder / "recipe.yaml").write_text(yaml.safe_dump(settings))
        return [self.name, recipe]

    def written(self, output: Path) -> list[Row]:
        log = (output / "training.log").read_text()
        return [{"loss": float(log.rpartition("validation loss")[2].split()[0])}]

    def quality(self, found: Sequence[Row]) -> str:
        return f"validation loss {found[0]['loss']:.2f}"


class Reading(Work):
    name, interfaces, large = "reading", (LIBRARY, HTTP), 0

    def __init__(self, inputs: Inputs, large: bool, folder: Path) -> None:
        self.file = inputs.book if large else STORY
        self.count = len(passages_in([self.file]))

    def in_library(self, generator: QuestionGenerator) -> list[Row]:
        return [vars(passage) for passage in passages_in([self.file])]

    def over_http(self, service: Service) -> list[Row]:
        upload = service.client.post(
            "/v1/passages", params={"name": self.file.name}, content=self.file.read_bytes()
        )
        return list(upload.raise_for_status().json()["passages"])

    def quality(self, found: Sequence[Row]) -> str:
        return f"{len(found):,} passages"


class Exporting(Work):
    name, interfaces, unit, large = "export", (LIBRARY, CLI, HTTP), "pairs", 5000
    output = "out.xlsx"

    @cached_property
    def rows(self) -> list[Row]:
        examples = list(read_fairytaleqa(self.inputs.fairytaleqa, "train"))[: self.count]
        return [
            question_about(
                Passage(str(n), "tales", passage), question, answer, skill, (0, len(passage)), 1
            ).to_row()
            for n, (passage, question, answer, skill, *_) in enumerate(examples)
        ]

    def written(self, output: Path) -> list[Row]:
        return [{"bytes": output.stat().st_size}]

    def in_library(self, generator: QuestionGenerator) -> list[Row]:
        Export(str(self.file), str(output := self.folder / self.output), ExportOptions()).write()
        return self.written(output)

    def over_http(self, service: Service) -> list[Row]:
        response = service.post("export", {"questions": self.rows, "format": "xlsx"})
        return [{"bytes": len(response.content)}]

    def quality(self, found: Sequence[Row]) -> str:
        return f"{found[0]['bytes'] / 1e6:.1f} MB of XLSX"


WORKS = {
    each.name: each
    for each in (Generate, Ask, Answer, Elicit, Why, Train, Evaluate, Reading, Exporting)
}
