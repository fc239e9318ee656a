"""A trained skill extractor: which skills a passage can bear a question of."""

from collections.abc import Sequence

import torch

from skillqg.engine.batching import runs_within
from skillqg.engine.hardware import Precision, forward_tokens
from skillqg.engine.optimize import optimize_for_inference
from skillqg.models.folder import ModelFolder
from skillqg.models.pretrained import load_merged
from skillqg.models.skill_network import SkillNetwork
from skillqg.models.tokenizer import Tokenizer
from skillqg.skills import Skill


class SkillExtractor:
    def __init__(self, folder: ModelFolder, precision: Precision, device: torch.device) -> None:
        self.thresholds = folder.info.thresholds
        self._limit = folder.info.max_passage_tokens
        self._device = device
        self._tokenizer = Tokenizer(folder.weights)
        self._network = SkillNetwork(load_merged(folder), folder.path).to(device)
        optimize_for_inference(self._network.encoder, precision, device)

    @torch.inference_mode()
    def probabilities(self, passages: Sequence[str]) -> list[dict[Skill, float]]:
        encoded = self._tokenizer.encode_framed(passages, self._limit)
        return [
            dict(zip(Skill, row, strict=True))
            for run in runs_within([len(each) for each in encoded], forward_tokens(self._device))
            for row in self._network(encoded[run]).sigmoid().tolist()
        ]
