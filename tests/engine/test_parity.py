"""In fp32 the engine gives what transformers gives."""

import copy
import random

import pytest
import torch

from skillqg.engine import graphs, packing
from skillqg.engine.beams import Beams
from skillqg.engine.decoding import STEPS_PER_GROWTH
from skillqg.engine.engine import Engine
from skillqg.engine.hardware import Precision
from skillqg.engine.prompts import Prompt
from tests.engine.replaying import replay_on_the_cpu
from tests.tiny import END, VOCABULARY, random_model

DEVICES = ["cpu", "cpu-padded", "cpu-replayed", *(["cuda"] if torch.cuda.is_available() else [])]


@pytest.fixture(params=["bart", "t5", "flan-t5"], scope="module")
def model(request):
    return random_model(request.param)


@pytest.fixture(params=DEVICES)
def device(request, monkeypatch):
    kind, _, like_a_gpu = request.param.partition("-")
    if like_a_gpu:
        monkeypatch.setattr(packing, "pads_attention", lambda device: True)
    if like_a_gpu == "replayed":
        replay_on_the_cpu(monkeypatch)
    # Small enough for these batches to pass through several buckets.
    monkeypatch.setattr(graphs, "_FEWEST_ROWS_TO_SHRINK", 4)
    return torch.device(kind)


def random_prompts(seed, shared):
    source = random.Random(seed)

    def tokens(least, most):
        return tuple(source.randrange(4, VOCABULARY) for _ in range(source.randint(least, most)))

    contexts = [tokens(1, 40) for _ in range(3 if shared else 7)]
    if not shared:
        return [Prompt(context, (0,)) for context in contexts]
    return [Prompt(source.choice(contexts), (0, *tokens(0, 9))) for _ in range(9)]


def reference(model, prompt, search):
    beams = {"early_stopping": True, "length_penalty": search.length_penalty}
    rows = model.generate(
        torch.tensor([prompt.context]),
        decoder_input_ids=torch.tensor([prompt.prefix]),
        num_beams=search.width,
        num_return_sequences=search.width,
        max_new_tokens=search.max_tokens,
        min_new_tokens=search.min_tokens,
        **(beams if search.width > 1 else {}),
    )
    generated = [row[len(prompt.prefix) :] for row in rows.tolist()]
    return [tuple(row[: row.index(END) + 1] if END in row else row) for row in generated]


@pytest.mark.parametrize("shared", [True, False], ids=["encode-once", "paper"])
@pytest.mark.parametrize(
    "search",
    [Beams(1, max_tokens=24), Beams(4, max_tokens=20), Beams(3, 0.5, max_tokens=8, min_tokens=3)],
    ids=["greedy", "beam", "penalised"],
)
def test_search_gives_the_tokens_of_transformers(model, device, shared, search):
    prompts = random_prompts(search.width, shared)
    engine = Engine(copy.deepcopy(model), Precision.FP32, device)
    found = [[each.tokens for each in beams] for beams in engine.generate(prompts, search)]
    assert found == [reference(model, prompt, search) for prompt in prompts]


def test_the_models_end_prompts_at_different_steps(model):
    """Otherwise the parity tests would not reach the code that drops finished prompts."""
    engine = Engine(copy.deepcopy(model), Precision.FP32, torch.device("cpu"))
    found = [
        each
        for shared in (True, False)
        for each in engine.generate(random_prompts(4, shared), Beams(4, max_tokens=20))
    ]
    last_steps = {max(len(each.tokens) for each in beams) for beams in found}
    assert len(last_steps) > 1
    assert max(last_steps) > STEPS_PER_GROWTH + 1


def test_scores_are_those_of_transformers_and_of_the_search(model, device):
    prompts = random_prompts(0, shared=True)
    engine = Engine(copy.deepcopy(model), Precision.FP32, device)
    found = [beams[-1] for beams in engine.generate(prompts, Beams(2, max_tokens=10))]
    expected = []
    for prompt, hypothesis in zip(prompts, found, strict=True):
        sequence = torch.tensor([prompt.prefix + hypothesis.tokens])
        logits = model(torch.tensor([prompt.context]), decoder_input_ids=sequence[:, :-1]).logits
        log_probs = logits.log_softmax(2).gather(2, sequence[:, 1:, None]).flatten()
        expected.append(log_probs[len(prompt.prefix) - 1 :].sum().item())
    scores = engine.score(prompts, [hypothesis.tokens for hypothesis in found])
    assert scores == pytest.approx(expected, abs=1e-3)
    assert [hypothesis.log_prob for hypothesis in found] == pytest.approx(expected, abs=1e-3)
