"""Why-questions made by rule, from a treebank or from plain text, as training examples."""

from collections.abc import Collection, Iterator
from pathlib import Path

from skillqg import defaults
from skillqg.corpus.documents import read_documents
from skillqg.corpus.passages import cut_passages
from skillqg.datasets.example import Example
from skillqg.discourse.relations import Relation, Signal
from skillqg.discourse.treebanks import Treebank
from skillqg.discourse.why import why_questions
from skillqg.errors import SkillQGError
from skillqg.models.folder import open_model
from skillqg.models.tokenizer import Tokenizer
from skillqg.records import Passage
from skillqg.spool import batched
from skillqg.tally import Tally

_PARSED_AT_ONCE = 64


def read_why(
    path: Path, signals: Collection[Signal], without_every: int | None
) -> Iterator[Example]:
    tally = Tally()
    items: list[Relation | Passage] = []
    if treebank := Treebank(path):
        items += [each for each in treebank.relations(tally) if each.signal in signals]
    elif Signal.EXPLICIT in signals:
        model = open_model(defaults.MODEL, "generator")
        count, limit = Tokenizer(model.weights).count, model.info.max_passage_tokens
        items += cut_passages(read_documents([path], tally), count, limit, tally)
    if tally.problems:
        raise SkillQGError(tally.problems[0])
    documents = [(each.passage if isinstance(each, Relation) else each).doc_id for each in items]
    held_out = set(
        sorted(set(documents))[without_every - 1 :: without_every] if without_every else ()
    )
    kept = (item for item, name in zip(items, documents, strict=True) if name not in held_out)
    for batch in batched(kept, _PARSED_AT_ONCE):
        for each in why_questions(batch)[0]:
            yield Example(each.passage, each.question, each.answer, each.skill)
