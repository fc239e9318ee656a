"""LoRA adapters, stored in PEFT's format so that other tools can load them."""

import json
import math
import re
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from skillqg.engine.optimize import replace_linears
from skillqg.errors import SkillQGError

_CONFIG_FILE = "adapter_config.json"
_WEIGHTS_FILE = "adapter_model.safetensors"
_PREFIX = "base_model.model."
_ENCODER_LAYER = re.compile(r"(?:encoder|transformer)\.\w+\.(\d+)\.")


class LoraLinear(nn.Module):
    """Unlike PEFT's layer, this adds the update in place, and its base may be an int8 layer."""

    def __init__(self, base: nn.Linear, rank: int, alpha: float) -> None:
        super().__init__()
        self.base: nn.Module = base
        self.scale = alpha / rank
        bound = base.in_features**-0.5
        self.lora_A = nn.Parameter(torch.empty(rank, base.in_features).uniform_(-bound, bound))
        self.lora_B = nn.Parameter(torch.zeros(base.out_features, rank))

    def forward(self, rows: Tensor) -> Tensor:
        output: Tensor = self.base(rows)
        return output.addmm_(rows @ self.lora_A.T, self.lora_B.T, alpha=self.scale)


def add_adapter(model: nn.Module, rank: int, alpha: float, first_encoder_layer: int) -> None:
    """Freeze `model`, and adapt its linear layers but the head and the encoder's lowest."""

    def adapt(name: str, layer: nn.Linear) -> nn.Module:
        in_encoder = _ENCODER_LAYER.search(name)
        if name == "lm_head" or (in_encoder and int(in_encoder[1]) < first_encoder_layer):
            return layer
        return LoraLinear(layer, rank, alpha)

    model.requires_grad_(False)
    replace_linears(model, adapt)


def lowest_encoder_layer(weights: Mapping[str, Tensor]) -> float:
    found = filter(None, map(_ENCODER_LAYER.search, weights))
    return min((int(match[1]) for match in found), default=math.inf)


def save_adapter(
    weights: Mapping[str, Tensor], rank: int, alpha: float, base: str, folder: Path
) -> None:
    """Store `weights`, named as in the adapted model, at half precision."""
    stored = {f"{_PREFIX}{name}.weight": value.half().cpu() for name, value in weights.items()}
    save_file(stored, folder / _WEIGHTS_FILE)
    config = {
        "peft_type": "LORA",
        "base_model_name_or_path": base,
        "r": rank,
        "lora_alpha": alpha,
        "target_modules": sorted({name.rpartition(".")[0] for name in weights}),
    }
    (folder / _CONFIG_FILE).write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")


def adapter_size(folder: Path) -> tuple[int, float]:
    """The stored adapter's rank and alpha."""
    config = json.loads((folder / _CONFIG_FILE).read_bytes())
    return config["r"], config["lora_alpha"]


def load_adapter(folder: Path) -> dict[str, Tensor]:
    try:
        stored = load_file(folder / _WEIGHTS_FILE)
    except (OSError, SafetensorError) as error:
        raise SkillQGError(f"{folder / _WEIGHTS_FILE}: missing or damaged ({error})") from None
    return {
        name.removeprefix(_PREFIX).removesuffix(".weight"): value.float()
        for name, value in stored.items()
    }


def merge_adapter(model: nn.Module, folder: Path) -> None:
    """Add the stored update to the weights of `model`."""
    rank, alpha = adapter_size(folder)
    weights = load_adapter(folder)
    for layer in {name.rpartition(".")[0] for name in weights}:
        weight = model.get_parameter(f"{layer}.weight")
        # Not in place: writing to the checkpoint's mapped pages is several times slower.
        weight.data = weight.data.addmm(
            weights[f"{layer}.lora_B"], weights[f"{layer}.lora_A"], alpha=alpha / rank
        )
