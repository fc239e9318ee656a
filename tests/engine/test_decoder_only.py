"""GPT-2 over a shared context, and several samples for one prompt."""

import copy

import pytest
import torch

from skillqg.engine.attention import attend_part, attend_part_anywhere
from skillqg.engine.beams import Beams
from skillqg.engine.engine import Engine
from skillqg.engine.hardware import Precision
from skillqg.engine.network import Stack
from skillqg.engine.sampling import Sampling
from tests.engine.test_parity import device, random_prompts  # noqa: F401
from tests.tiny import END, random_model

MODEL = random_model("gpt2")
PROMPTS = random_prompts(0, shared=True)
CPU = torch.device("cpu")


def engine_on(where, **settings):
    return Engine(copy.deepcopy(MODEL), Precision.FP32, where, **settings)


def next_probabilities(tokens):
    with torch.no_grad():
        return MODEL(torch.tensor([tokens])).logits[0, -1].softmax(0)


def sampled_plainly(prompt, sampling, draws):
    """Nucleus sampling by its definition, with one whole forward pass for each token."""
    tokens, log_prob = [], 0.0
    for draw in draws:
        probabilities = next_probabilities([*prompt.context, *prompt.prefix, *tokens])
        nucleus, mass = [], 0.0
        for token in probabilities.argsort(descending=True).tolist():
            if mass < sampling.top_p:
                mass += float(probabilities[token])
                nucleus.append((mass, token))
        tokens.append(next(token for reached, token in nucleus if reached >= draw * mass))
        log_prob += float(probabilities[tokens[-1]].log())
        if tokens[-1] in {END, *sampling.stops}:
            break
    return tuple(tokens), pytest.approx(log_prob, abs=1e-3)


@pytest.mark.parametrize("width", [1, 3])
def test_beam_search_gives_the_tokens_of_transformers(device, width):  # noqa: F811
    found = engine_on(device).generate(PROMPTS, Beams(width, max_tokens=20))
    for prompt, beams in zip(PROMPTS, found, strict=True):
        start = torch.tensor([prompt.context + prompt.prefix])
        rows = MODEL.generate(
            start,
            attention_mask=torch.ones_like(start),
            num_beams=width,
            num_return_sequences=width,
            max_new_tokens=20,
            early_stopping=width > 1,
        )[:, start.shape[1] :].tolist()
        expected = [tuple(row[: row.index(END) + 1] if END in row else row) for row in rows]
        assert [each.tokens for each in beams] == expected


def test_samples_that_share_work_are_those_drawn_one_by_one(device):  # noqa: F811
    sampling = Sampling(width=5, top_p=0.7, stops=frozenset([5, 9]), max_tokens=18)
    prompts = list(dict.fromkeys(PROMPTS))[:4]
    found = engine_on(device).generate(prompts, sampling)
    assert found == [
        [sampled_plainly(prompt, sampling, draws) for draws in sampling.draws(prompt, 0)]
        for prompt in prompts
    ]
    assert all(len(set(own)) > 1 for own in found)
    assert len({len(each.tokens) for own in found for each in own}) > 3


def test_scores_are_those_of_the_search(device):  # noqa: F811
    engine = engine_on(device)
    found = [beams[-1] for beams in engine.generate(PROMPTS, Beams(2, max_tokens=8))]
    scores = engine.score(PROMPTS, [each.tokens for each in found])
    assert scores == pytest.approx([each.log_prob for each in found], abs=1e-3)


def test_the_context_and_samples_that_agree_are_computed_once(monkeypatch):
    computed, forward = [], Stack.forward

    def counting(self, tokens, *others):
        computed.append(len(tokens))
        return forward(self, tokens, *others)

    monkeypatch.setattr(Stack, "forward", counting)
    prompts = [PROMPTS[0]._replace(prefix=(token,)) for token in (4, 5, 6)]
    found = engine_on(CPU).generate(prompts, Sampling(width=10, top_p=1e-6, max_tokens=6))
    assert all(len(set(own)) == 1 for own in found)
    assert sum(computed) == len(prompts[0].context) + sum(len(own[0].tokens) for own in found)


def test_the_attention_for_gpus_gives_what_the_cpu_kernel_does():
    queries, keys, values = torch.randn(3, 2, 4, 5, 8, generator=torch.manual_seed(0))
    arguments = (queries, keys, values, torch.full((1, 1, 5, 5), -torch.inf).triu(1), 0.4)
    assert torch.allclose(attend_part_anywhere(*arguments), attend_part(*arguments), atol=1e-5)
