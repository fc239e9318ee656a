"""Inputs that may be treebanks or plain text, as why-questions' raw material."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from skillqg.corpus.documents import read_documents
from skillqg.corpus.passages import cut_passages
from skillqg.discourse.relations import Relation, Signal
from skillqg.discourse.treebanks import Treebank
from skillqg.models.folder import ModelFolder
from skillqg.models.tokenizer import Tokenizer
from skillqg.records import Passage
from skillqg.tally import Tally


def read_for_why(
    inputs: Sequence[Path],
    signals: Collection[Signal],
    model: ModelFolder,
    tally: Tally,
    columns: tuple[str | None, str | None] = (None, None),
) -> Iterator[Relation | Passage]:
    """Treebanks' relations, and then the other inputs' passages, cut to fit `model`."""
    plain = []
    for path in dict.fromkeys(inputs):
        if not (treebank := Treebank(path)):
            plain.append(path)
        for relation in treebank.relations(tally):
            if relation.signal in signals:
                yield relation
            else:
                tally.skipped[f"{relation.signal} relation"] += 1
    if plain and Signal.EXPLICIT not in signals:
        tally.reject(f"{plain[0]}: not a treebank, and only explicit relations show in plain text")
    elif plain:
        documents, count = read_documents(plain, tally, *columns), Tokenizer(model.weights).count
        yield from cut_passages(documents, count, model.info.max_passage_tokens, tally)
