"""The models of a run, each loaded when it is first needed."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from skillqg.defaults import MODEL_ROLES
from skillqg.engine.hardware import choose_device, choose_precision
from skillqg.knowledge.conceptnet import EMBEDDER, ConceptNet
from skillqg.knowledge.elicitor import Elicitor
from skillqg.knowledge.pieces import KnowledgeSource
from skillqg.models.continuer import Continuer
from skillqg.models.embedder import Embedder
from skillqg.models.folder import (
    Kind,
    KnowledgeSettings,
    ModelFolder,
    Task,
    open_model,
    pinned_name,
)
from skillqg.models.generator import Generator
from skillqg.models.skill_extractor import SkillExtractor
from skillqg.models.verifier import Verifier
from skillqg.options import ModelOptions

Loaded = TypeVar("Loaded")


def pinned(options: ModelOptions) -> ModelOptions:
    """For other processes, which do not share our current folder."""
    return options.model_copy(update={r: pinned_name(getattr(options, r)) for r in MODEL_ROLES})


def folder_for(options: ModelOptions, task: Task) -> ModelFolder:
    """The run's model or, for a task that it was not trained on, the answering model."""
    folder = open_model(options.model, "generator")
    if task not in folder.info.tasks:
        folder = open_model(options.answer_model, "generator")
        folder.require(task)
    return folder


class Toolkit:
    """Several threads may share one."""

    def __init__(self, options: ModelOptions) -> None:
        self.options = options
        self.device = choose_device(options.device)
        self.precision = choose_precision(options.precision, self.device)
        self._loaded: dict[Hashable, Any] = {}
        self._loading = threading.RLock()

    def _once(self, key: Hashable, load: Callable[[], Loaded]) -> Loaded:
        with self._loading:
            if key not in self._loaded:
                self._loaded[key] = load()
            return self._loaded[key]

    def _generator(self, folder: ModelFolder) -> Generator:
        return self._once(folder.path, lambda: Generator(folder, self.precision, self.device))

    @property
    def generator(self) -> Generator:
        name = self.options.model
        return self._once("generator", lambda: self._generator(open_model(name, "generator")))

    def able_to(self, task: Task) -> Generator:
        return self._once(task, lambda: self._generator(folder_for(self.options, task)))

    @property
    def askers(self) -> list[Generator]:
        """The generator and, in an ensemble, its partner."""
        if self.generator.folder.info.ensemble:
            return [self.generator, self.able_to("propose")]
        return [self.generator]

    def _model(self, name: str, kind: Kind, load: Callable[..., Loaded]) -> Loaded:
        return self._once(kind, lambda: load(open_model(name, kind), self.precision, self.device))

    @property
    def extractor(self) -> SkillExtractor:
        return self._model(self.options.skill_model, "skill-extractor", SkillExtractor)

    @property
    def verifier(self) -> Verifier:
        return self._model(self.options.verifier, "verifier", Verifier)

    def knowledge(self, settings: KnowledgeSettings) -> KnowledgeSource:
        def load() -> KnowledgeSource:
            if settings.conceptnet:
                return ConceptNet(settings.conceptnet, Embedder(EMBEDDER, self.device))
            continuer = Continuer(settings.model, self.precision, self.device)
            return Elicitor(continuer, settings, self.options.seed)

        return self._once(settings, load)
