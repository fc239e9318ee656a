"""Choosing a device and a number format."""

from enum import StrEnum

import torch

from skillqg.errors import SkillQGError

# A GPU's batches are this many times a CPU's.
GPU_FACTOR = 16


class Precision(StrEnum):
    AUTO = "auto"
    INT8 = "int8"
    BF16 = "bf16"
    FP32 = "fp32"


def choose_device(wanted: str) -> torch.device:
    if wanted == "cuda" and not torch.cuda.is_available():
        raise SkillQGError("no CUDA GPU is available here; use the device auto or cpu")
    use_gpu = wanted != "cpu" and torch.cuda.is_available()
    return torch.device("cuda" if use_gpu else "cpu")


def has_fast_int8(device: torch.device) -> bool:
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx2"))


def has_vnni() -> bool:
    features = torch.cpu.get_capabilities()
    return any(features.get(name) for name in ("avx512_vnni", "avx_vnni"))


def has_fast_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features = torch.cpu.get_capabilities()
    return any(features.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


def choose_precision(wanted: str, device: torch.device) -> Precision:
    """Resolve `auto` to the fastest format that the device has instructions for."""
    if wanted == Precision.INT8 and not has_fast_int8(device):
        raise SkillQGError("int8 needs an x86 processor with AVX2; use auto, bf16 or fp32")
    if wanted != Precision.AUTO:
        return Precision(wanted)
    if has_fast_int8(device):
        return Precision.INT8
    return Precision.BF16 if has_fast_bf16(device) else Precision.FP32


def forward_tokens(device: torch.device) -> int:
    """Tokens in one encoder pass: enough to fill the device, few enough for a CPU's cache."""
    return 1024 if device.type == "cpu" else 32_768
