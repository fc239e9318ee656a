from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from skillqg.engine import sampling
from skillqg.engine.batching import batches, runs_within
from skillqg.engine.beams import Beams
from skillqg.engine.engine import Engine
from skillqg.engine.hardware import Precision, choose_precision
from skillqg.engine.lanes import map_on_lanes
from skillqg.engine.prompts import Prompt
from skillqg.engine.sampling import Sampling
from skillqg.engine.shortlist import Shortlist
from skillqg.errors import SkillQGError
from tests.engine.test_parity import random_prompts
from tests.tiny import END, VOCABULARY, random_model

CPU = torch.device("cpu")
PROMPTS = random_prompts(0, shared=True)


def engine(family="bart", precision=Precision.FP32, **settings):
    return Engine(random_model(family), precision, CPU, **settings)


def tokens_of(found):
    return [[each.tokens for each in beams] for beams in found]


@pytest.mark.parametrize("how", [Beams(3, max_tokens=9), Sampling(max_tokens=9)], ids=repr)
def test_results_do_not_depend_on_the_batch(how):
    together = engine().generate(PROMPTS * 2, how)
    assert tokens_of(engine(max_batch_tokens=1).generate(PROMPTS * 2, how)) == tokens_of(together)


def test_a_context_is_encoded_once_over_several_calls_and_threads(monkeypatch):
    subject, encoded = engine(), []
    encode = subject._network.encode
    monkeypatch.setattr(
        subject._network, "encode", lambda each: encoded.extend(each) or encode(each)
    )
    subject.generate(PROMPTS, Beams(2, max_tokens=3))
    subject.score(PROMPTS, [(5, END)] * len(PROMPTS))
    with ThreadPoolExecutor(1) as another_thread:
        another_thread.submit(subject.generate, PROMPTS, Beams(2, max_tokens=3)).result()
    assert sorted(encoded) == sorted({prompt.context for prompt in PROMPTS})


@pytest.mark.parametrize("likely_nucleus", [1, 2, 128])
def test_samples_follow_the_nucleus(monkeypatch, likely_nucleus):
    monkeypatch.setattr(sampling, "_LIKELY_NUCLEUS", likely_nucleus)
    subject, prompt, count = engine("t5"), PROMPTS[0], 3000
    every_token = [(token,) for token in range(VOCABULARY)]
    probs, order = (
        torch.tensor(subject.score([prompt] * VOCABULARY, every_token)).exp().sort(descending=True)
    )
    size = int((probs.cumsum(0) < 0.7).sum()) + 1
    expected = dict(
        zip(order[:size].tolist(), (probs[:size] / probs[:size].sum()).tolist(), strict=True)
    )
    samples = subject.generate([prompt] * count, Sampling(top_p=0.7, max_tokens=1))
    shares = {
        token: n / count for token, n in Counter(each.tokens[0] for (each,) in samples).items()
    }
    assert 2 < size < VOCABULARY
    assert shares == pytest.approx(expected, abs=0.03)


def test_sampling_can_turn_greedy():
    found = engine().generate(PROMPTS, Sampling(sampled_tokens=1, max_tokens=6))
    going = [
        (prompt, each.tokens)
        for prompt, (each,) in zip(PROMPTS, found, strict=True)
        if len(each.tokens) > 1
    ]
    continued = [prompt._replace(prefix=prompt.prefix + tokens[:1]) for prompt, tokens in going]
    assert (
        tokens_of(engine().generate(continued, Beams(1, max_tokens=5)))
        == [[tokens[1:]] for _, tokens in going]
        != []
    )


def test_samples_can_be_held_to_quotations():
    prompts = PROMPTS * 20
    found = engine("t5").generate(prompts, Sampling(top_p=1.0, min_tokens=1, quote_openers={5: 3}))
    quotations = [[token for token in each.tokens if token != END] for (each,) in found]
    for prompt, quoted in zip(prompts, quotations, strict=True):
        spelled = [5 if quoted[0] == 3 else quoted[0], *quoted[1:]]
        assert bytes(spelled) in bytes(prompt.context)
    assert max(map(len, quotations)) > 2
    assert any(quoted[0] == 3 for quoted in quotations)


def test_a_quotation_starts_at_no_closed_place():
    context = (7, 8, 9, 10, 11, END)
    sampling = Sampling(
        top_p=1.0, min_tokens=1, quote_openers={}, closed=dict.fromkeys(range(30), (0, 1, 3))
    )
    found = engine("t5").generate([Prompt(context, (0,))] * 60, sampling)
    starts = [each.tokens[0] for (each,) in found]
    assert set(starts[:30]) <= {9, 11}
    assert set(starts[30:]) - {9, 11}


def test_batches_halve_when_memory_runs_out(monkeypatch):
    tight, prompts = engine(), PROMPTS * 8
    start, budget = tight._start, tight.max_batch_tokens

    def start_if_it_fits(batch, *others):
        if sum(map(len, batch.values())) > limit:
            raise torch.OutOfMemoryError
        return start(batch, *others)

    monkeypatch.setattr(tight, "_start", start_if_it_fits)
    limit = len(prompts) - 1
    assert tokens_of(tight.generate(prompts, Beams(2))) == tokens_of(
        engine().generate(prompts, Beams(2))
    )
    assert tight.max_batch_tokens < budget
    limit = 0
    with pytest.raises(torch.OutOfMemoryError):
        tight.generate(prompts, Beams(2))


def test_the_seed_decides_the_samples():
    first, again, other = (engine().generate(PROMPTS, Sampling(seed=seed)) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("family", ["bart", "t5", "flan-t5"])
def test_a_shortlist_of_everything_changes_nothing(family):
    everything = Shortlist(frozenset([END, 7]), lambda _: set(range(VOCABULARY)))
    found = engine(family, shortlist=everything).generate(PROMPTS, Beams(3, max_tokens=8))
    assert tokens_of(found) == tokens_of(engine(family).generate(PROMPTS, Beams(3, max_tokens=8)))


def test_a_prompt_cannot_use_the_shortlist_of_its_neighbour():
    prompts = [Prompt((4, 5, 6, 7), (0,)), Prompt((8, 9, 10, 11), (0, 12))]
    subject = engine(shortlist=Shortlist(frozenset([END, 20]), set))
    for prompt, beams in zip(
        prompts, subject.generate(prompts, Beams(3, max_tokens=8)), strict=True
    ):
        assert {token for each in beams for token in each.tokens} <= {
            END,
            20,
            *prompt.context,
            *prompt.prefix,
        }


@pytest.mark.parametrize("family", ["bart", "flan-t5"])
@pytest.mark.parametrize("precision", [Precision.INT8, Precision.BF16])
def test_lower_precisions_stay_close(family, precision):
    try:
        choose_precision(precision, CPU)
    except SkillQGError as error:
        pytest.skip(str(error))
    subject = engine(family, precision)
    found = [beams[0] for beams in subject.generate(PROMPTS, Beams(2, max_tokens=4))]
    exact = engine(family).score(PROMPTS, [each.tokens for each in found])
    errors = torch.tensor(
        [abs(a.log_prob - b) / len(a.tokens) for a, b in zip(found, exact, strict=True)]
    )
    assert 0 < errors.median() < 0.3


@given(st.lists(st.tuples(st.integers(1, 30), st.integers(1, 40))), st.integers(1, 200))
def test_batches_hold_every_prompt_once_within_the_budget(shapes, budget):
    prompts = [Prompt((1,) * length, ()) for length, _ in shapes]
    costs = [cost for _, cost in shapes]
    seen = []
    for batch in batches(prompts, costs, budget):
        indexes = [index for group in batch.values() for index in group]
        cost = sum(map(len, batch)) + len(indexes) * max(costs[index] for index in indexes)
        assert cost <= budget or len(indexes) == 1
        seen += indexes
    assert sorted(seen) == list(range(len(prompts)))
    assert [cost for run in runs_within(costs, budget) for cost in costs[run]] == costs


def test_lanes_keep_the_order_and_the_thread_count():
    threads = torch.get_num_threads()
    assert list(map_on_lanes(lambda n: n * n, range(50), CPU)) == [n * n for n in range(50)]
    assert torch.get_num_threads() == threads
