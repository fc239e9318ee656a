"""Knowledge from ConceptNet's assertions, matched to the passage by embedding (ablation M5)."""

import heapq
import io
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from skillqg.errors import SkillQGError
from skillqg.knowledge.pieces import Piece, Topic, ranked
from skillqg.models.embedder import Embedder
from skillqg.text.words import content_stems

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
# Embedding every assertion would take hours, so a passage's own concepts name the candidates.
_EDGES_PER_CONCEPT = 8
_LONGEST_CONCEPT = 3
_KEPT = 10
_EDGE = re.compile(r"[^\t]*\t/r/(\w+)\t/c/en/([^/\t]+)[^\t]*\t/c/en/([^/\t]+)[^\t]*\t(.*)")
# The relations of common sense; the others are about words.
_WORDING = {
    "AtLocation": "is found at",
    "CapableOf": "can",
    "Causes": "causes",
    "CausesDesire": "makes one want",
    "CreatedBy": "is created by",
    "DefinedAs": "is defined as",
    "Desires": "wants",
    "HasA": "has",
    "HasFirstSubevent": "begins with",
    "HasLastSubevent": "ends with",
    "HasPrerequisite": "requires",
    "HasProperty": "is",
    "HasSubevent": "involves",
    "IsA": "is a",
    "MadeOf": "is made of",
    "MotivatedByGoal": "is done for",
    "PartOf": "is part of",
    "ReceivesAction": "can be",
    "SymbolOf": "stands for",
    "UsedFor": "is used for",
}

_Concept = tuple[str, ...]


def _weighted_pieces(path: Path) -> Iterator[tuple[float, Piece]]:
    try:
        with io.TextIOWrapper(pa.input_stream(path), encoding="utf-8") as lines:
            for line in lines:
                if (edge := _EDGE.match(line)) and edge[1] in _WORDING:
                    focus, end = (edge[side].replace("_", " ") for side in (2, 3))
                    statement = f"{focus.capitalize()} {_WORDING[edge[1]]} {end}."
                    yield json.loads(edge[4])["weight"], Piece(edge[1], focus, end, statement, 0)
    except (OSError, ValueError, KeyError) as error:
        raise SkillQGError(f"{path}: cannot read these ConceptNet assertions: {error}") from None


class ConceptNet:
    """`path` is ConceptNet 5's tab-separated assertions file, which may be gzipped."""

    def __init__(self, path: Path, embedder: Embedder) -> None:
        self._embedder = embedder
        self._edges: dict[_Concept, list[tuple[float, Piece]]] = defaultdict(list)
        for weight, piece in _weighted_pieces(path):
            heaviest = self._edges[tuple(content_stems(piece.focus))]
            push = heapq.heappush if len(heaviest) < _EDGES_PER_CONCEPT else heapq.heappushpop
            push(heaviest, (weight, piece))
        if not self._edges:
            raise SkillQGError(f"{path}: holds no English ConceptNet assertions")

    def find(self, topics: Sequence[Topic]) -> list[list[Piece]]:
        """ConceptNet knows no skills, so all topics of a passage get the same pieces."""
        candidates = {passage: self._candidates(passage) for passage, _ in topics}
        statements = [piece.statement for own in candidates.values() for piece in own]
        texts = list(dict.fromkeys([*candidates, *statements]))
        vector = dict(zip(texts, self._embedder.text_vectors(texts) if texts else (), strict=True))
        matched = {
            passage: ranked(
                piece._replace(score=round(float(vector[piece.statement] @ vector[passage]), 4))
                for piece in own
            )[:_KEPT]
            for passage, own in candidates.items()
        }
        return [matched[passage] for passage, _ in topics]

    def _candidates(self, passage: str) -> list[Piece]:
        found = content_stems(passage)
        concepts = dict.fromkeys(
            tuple(found[start : start + length])
            for start in range(len(found))
            for length in range(1, _LONGEST_CONCEPT + 1)
        )
        return [piece for concept in concepts for _, piece in self._edges.get(concept, ())]
