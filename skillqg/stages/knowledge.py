"""Giving each request the knowledge that its generator was trained to read."""

from collections.abc import Callable, Sequence

from skillqg.knowledge.pieces import Piece, Topic, knowledge_for
from skillqg.models.generator import AskRequest
from skillqg.stages.toolkit import Toolkit

Inform = Callable[[Sequence[AskRequest]], list[AskRequest]]


def informer(toolkit: Toolkit) -> Inform:
    """It remembers what it found, so make one for each batch of passages."""
    settings = toolkit.generator.folder.info.knowledge
    if settings is None:
        return list
    found: dict[Topic, list[Piece]] = {}

    def inform(requests: Sequence[AskRequest]) -> list[AskRequest]:
        topics = [(request.passage, request.skill) for request in requests]
        missing = [topic for topic in dict.fromkeys(topics) if topic not in found]
        found.update(zip(missing, toolkit.knowledge(settings).find(missing), strict=True))
        return [
            each._replace(knowledge=knowledge_for(each.answer, found[topic], settings.pieces))
            for each, topic in zip(requests, topics, strict=True)
        ]

    return inform
