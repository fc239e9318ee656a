"""The skill extractor's network: an encoder, mean pooling, and one logit for each skill."""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from skillqg.engine.families import Model, encoder_network
from skillqg.engine.packing import Tokens
from skillqg.skills import Skill

HEAD_FILE = "head.safetensors"


class SkillNetwork(nn.Module):
    def __init__(self, model: Model, trained: Path | None = None) -> None:
        super().__init__()
        self.encoder = encoder_network(model)
        self.head = nn.Linear(model.config.hidden_size, len(Skill))
        if trained:
            self.head.load_state_dict(load_file(trained / HEAD_FILE))

    def forward(self, passages: Sequence[Tokens]) -> Tensor:
        rows = self.encoder.run(passages).split([len(passage) for passage in passages])
        pooled = torch.stack([part.mean(0) for part in rows])
        logits: Tensor = self.head(pooled.to(self.head.weight))
        return logits.float()
