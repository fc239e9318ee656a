"""The model under training: how it is built, what its loss is, and how it is saved."""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from skillqg.engine.families import seq2seq_network
from skillqg.engine.hardware import Precision
from skillqg.engine.int8 import Int8Linear
from skillqg.engine.network import Seq2Seq
from skillqg.engine.optimize import replace_linears
from skillqg.engine.scoring import token_log_probs
from skillqg.models.lora import add_adapter, load_adapter, save_adapter
from skillqg.models.pretrained import load_merged, load_tokenizer, load_weights
from skillqg.models.skill_network import HEAD_FILE, SkillNetwork
from skillqg.models.verifier import Reading, VerifierNetwork
from skillqg.training.plan import Plan
from skillqg.training.rows import Row

# A verifier also learns to find a good pair's answer, which keeps it a reader.
_READING_WEIGHT = 0.1


class Learner(nn.Module):
    def __init__(self, plan: Plan, precision: Precision) -> None:
        super().__init__()
        self._plan = plan
        recipe, earlier = plan.recipe, plan.earlier
        if earlier and not recipe.lora:
            model = load_merged(earlier)
        else:
            model = load_weights(plan.weights, recipe.kind)
        if recipe.lora:
            add_adapter(model, **dict(recipe.lora))
            if earlier and earlier.info.base:
                model.load_state_dict(load_adapter(earlier.path), strict=False)
        if precision is Precision.INT8:
            # In int8 the head's gradient would lose its many small probabilities, so nothing would
            # hold unlikely tokens down. That ruins T5.
            replace_linears(
                model, lambda name, layer: layer if name == "lm_head" else Int8Linear(layer, True)
            )
        # Kept out of the module tree: the network already holds each of its layers.
        self.__dict__["_model"] = model
        self.network: Seq2Seq | SkillNetwork | VerifierNetwork
        if recipe.kind == "generator":
            self.network = seq2seq_network(model)
        elif recipe.kind == "verifier":
            self.network = VerifierNetwork(model)
        else:
            self.network = SkillNetwork(model, earlier.path if earlier else None)
        for module in self.network.modules():
            if isinstance(module, nn.Dropout):
                module.p = recipe.dropout

    def forward(self, rows: Sequence[Row]) -> Tensor:
        """The summed, weighted loss of `rows`."""
        contexts = [row["context"] for row in rows]
        device = self.network.encoder.device
        labels = torch.tensor([row["labels"] for row in rows], device=device).float()
        if isinstance(self.network, SkillNetwork):
            return binary_cross_entropy_with_logits(self.network(contexts), labels, reduction="sum")
        if isinstance(self.network, VerifierNetwork):
            odds, spans = self.network([Reading(r["context"], *r["sequences"][0]) for r in rows])
            judging = binary_cross_entropy_with_logits(odds, labels[:, 0], reduction="sum")
            return judging - _READING_WEIGHT * (spans * labels[:, 0]).sum()
        weights = torch.tensor([weight for row in rows for weight in row["weights"]], device=device)
        sequences = [row["sequences"] for row in rows]
        wanted = weights > 0
        log_probs = token_log_probs(self.network, self.network.encode(contexts), sequences, wanted)
        return -(log_probs * weights[wanted]).sum()

    def save(self, folder: Path) -> None:
        """Write a model folder. Under ZeRO-3 the caller gathers the weights first."""
        plan, model = self._plan, self.__dict__["_model"]
        folder.mkdir(parents=True)
        if lora := plan.recipe.lora:
            weights = {n: p.detach() for n, p in model.named_parameters() if p.requires_grad}
            save_adapter(weights, lora.rank, lora.alpha, plan.weights, folder)
        else:
            model.save_pretrained(folder)
            load_tokenizer(plan.weights).save_pretrained(folder)
        if isinstance(self.network, SkillNetwork):
            head = {n: p.detach().float().cpu() for n, p in self.network.head.named_parameters()}
            save_file(head, folder / HEAD_FILE)
        plan.info.save(folder)
