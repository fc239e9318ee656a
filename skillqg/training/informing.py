"""Knowledge for a recipe's examples. What is stored is reused, and the rest is elicited once."""

from collections.abc import Callable, Sequence

from skillqg.batch.jobs import ElicitJob, ElicitRequest
from skillqg.batch.placement import run_job
from skillqg.datasets.example import Example
from skillqg.export.output import OutputFile
from skillqg.knowledge.pieces import knowledge_for
from skillqg.knowledge.stored import KNOWLEDGE_SCHEMA, knowledge_rows, read_knowledge, text_id
from skillqg.options import ModelOptions
from skillqg.records import Passage, Row
from skillqg.skills import Skill
from skillqg.storage.locations import Location
from skillqg.training.recipe import Recipe

KNOWLEDGE_FILE = "knowledge.parquet"


def gather_knowledge(
    examples: Sequence[Example],
    recipe: Recipe,
    file: Location,
    address: str | None,
    say: Callable[[str], None],
) -> Callable[[Example], Example]:
    """The function that informs an example. `file` keeps the knowledge for a resumed run."""
    settings = recipe.knowledge
    assert settings
    ids = {text: text_id(text) for text in {example.passage for example in examples}}
    passages = {text: Passage(name, name, text) for text, name in ids.items()}
    topics = {(ids[each.passage], each.skill): passages[each.passage] for each in examples}
    if not file.exists():
        stored = read_knowledge(recipe.stored_knowledge, topics)
        missing: dict[Passage, list[Skill]] = {}
        rows: list[Row] = []
        for key, passage in topics.items():
            if key in stored:
                rows += knowledge_rows(passage, key[1], stored[key])
            else:
                missing.setdefault(passage, []).append(key[1])
        say(f"knowledge: {len(stored):,} topic(s) stored, {len(topics) - len(stored):,} to elicit")
        requests = [ElicitRequest(passage, tuple(skills)) for passage, skills in missing.items()]
        if requests:
            options = ModelOptions(seed=recipe.seed)
            for found, _ in run_job(ElicitJob(settings), options, requests, address=address):
                rows += found
        OutputFile(file).write([rows], KNOWLEDGE_SCHEMA)
    known = read_knowledge([file], topics)

    def informed(example: Example) -> Example:
        pieces = known.get((ids[example.passage], example.skill), [])
        return example._replace(knowledge=knowledge_for(example.answer, pieces, settings.pieces))

    return informed
