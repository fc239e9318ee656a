"""The engine beside `transformers.generate`, on any machine that has only torch and transformers.

python -m benchmarks.engine

Weights are random and lengths are forced. It downloads nothing, and uses a GPU if there is one.
"""

import argparse
import copy
import random
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial

import torch
import transformers

from skillqg.engine.beams import Beams
from skillqg.engine.engine import Engine
from skillqg.engine.families import Model
from skillqg.engine.hardware import Precision, choose_device, choose_precision, has_fast_bf16
from skillqg.engine.prompts import Prompt

_PASSAGE, _ANSWER, _QUESTION, _ANSWERS = 256, 12, 14, 8
_SEARCH = Beams(4, max_tokens=_QUESTION, min_tokens=_QUESTION)


def _bart(width: int, layers: int, **settings: float) -> Model:
    sizes = {"layers": layers, "attention_heads": width // 64, "ffn_dim": 4 * width}
    sides = {f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in sizes.items()}
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        "bart", d_model=width, forced_eos_token_id=None, **sides, **settings
    )
    return transformers.AutoModelForSeq2SeqLM.from_config(config).eval()


def _encode_once(passages: int, seed: int) -> list[Prompt]:
    draw = partial(random.Random(seed).choices, range(4, 50_000))
    contexts = [tuple(draw(k=_PASSAGE)) for _ in range(passages)]
    return [Prompt(each, (2, *draw(k=_ANSWER))) for each in contexts for _ in range(_ANSWERS)]


def _in_paper_layout(prompts: Sequence[Prompt]) -> list[Prompt]:
    return [Prompt(context + prefix[1:], prefix[:1]) for context, prefix in prompts]


def _theirs(model: Model, batch: int, prompts: Sequence[Prompt]) -> list[tuple[int, ...]]:
    found = []
    for start in range(0, len(prompts), batch):
        contexts, prefixes = zip(*prompts[start : start + batch], strict=True)
        found += model.generate(
            torch.tensor(contexts, device=model.device),
            decoder_input_ids=torch.tensor(prefixes, device=model.device),
            num_beams=_SEARCH.width,
            max_new_tokens=_QUESTION,
            min_new_tokens=_QUESTION,
        )[:, -_QUESTION:].tolist()
    return list(map(tuple, found))


def _ours(engine: Engine, prompts: Sequence[Prompt]) -> list[tuple[int, ...]]:
    return [beams[0].tokens for beams in engine.generate(prompts, _SEARCH)]


def _rate(
    run: Callable[[Sequence[Prompt]], object], warm_up: Sequence[Prompt], work: Sequence[Prompt]
) -> float:
    run(warm_up)
    started = time.perf_counter()
    run(work)
    return len(work) / (time.perf_counter() - started)


def main() -> None:
    device = choose_device("auto")
    gpu = device.type == "cuda"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passages", type=int, default=256 if gpu else 2)
    passages = parser.parse_args().passages

    # Larger weights than training starts from, so that the output depends on the input.
    small, prompts = _bart(128, 2, init_std=0.2).to(device), _encode_once(2, 0)
    found = _ours(Engine(copy.deepcopy(small), Precision.FP32, device), prompts)
    if found != _theirs(small, len(prompts), prompts):
        sys.exit("in fp32, the engine's tokens differ from those of transformers")
    print(f"parity in fp32 holds on {torch.cuda.get_device_name() if gpu else 'the CPU'}")

    model, precision = _bart(768, 6), choose_precision("auto", device)
    ours = partial(_ours, Engine(copy.deepcopy(model), precision, device))
    model.to(device, torch.bfloat16 if has_fast_bf16(device) else torch.float32)
    shared = _encode_once(max(1, passages // 8), 1), _encode_once(passages, 2)
    apart = list(map(_in_paper_layout, shared))
    peers = {
        f"`transformers.generate` {model.dtype}, batches of {batch}": _rate(
            partial(_theirs, model, batch), *apart
        )
        for batch in ((64, 256, 512) if gpu else (16,))
    }
    peer = max(peers, key=peers.__getitem__)
    print("\n| System | Questions a second | Against transformers |\n| --- | --- | --- |")
    for name, rate in {
        f"skillqg {precision}, encode once": _rate(ours, *shared),
        f"skillqg {precision}, paper layout": _rate(ours, *apart),
        peer: peers[peer],
    }.items():
        print(f"| {name} | {rate:.1f} | {rate / peers[peer]:.2f}x |")


if __name__ == "__main__":
    main()
