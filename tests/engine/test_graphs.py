"""The parity tests run on replayed steps too. These check when a step is recorded."""

import gc
import weakref

import pytest
import torch

from skillqg.engine import graphs, packing
from skillqg.engine.beams import Beams
from skillqg.engine.decoding import STEPS_PER_GROWTH
from tests.engine.replaying import replay_on_the_cpu
from tests.engine.test_engine import PROMPTS, engine
from tests.engine.test_parity import random_prompts


@pytest.fixture
def recorded(monkeypatch):
    monkeypatch.setattr(packing, "pads_attention", lambda device: True)
    return replay_on_the_cpu(monkeypatch)


def test_a_graph_serves_a_whole_bucket_of_steps(recorded):
    length = STEPS_PER_GROWTH + 5
    engine().generate(PROMPTS, Beams(2, max_tokens=length, min_tokens=length))
    # The prompts give the first token, and a bucket's first step runs without its graph.
    assert [each.replays for each in recorded] == [STEPS_PER_GROWTH - 1, 3]


def test_only_a_large_batch_shrinks(recorded, monkeypatch):
    search, prompts = Beams(1, max_tokens=STEPS_PER_GROWTH), random_prompts(4, shared=False)
    lengths = [len(each.tokens) for (each,) in engine("t5").generate(prompts, search)]
    assert len(recorded) == 1
    monkeypatch.setattr(graphs, "_FEWEST_ROWS_TO_SHRINK", 1)
    # Three of these end early, which leaves under half.
    uneven = [prompts[lengths.index(min(lengths))]] * 3 + [prompts[lengths.index(max(lengths))]]
    engine("t5").generate(uneven, search)
    assert len(recorded) == 3


def test_a_batch_frees_its_cache_without_the_collector(recorded, monkeypatch):
    subject, started = engine(), []
    start = subject._start

    def watched(*arguments):
        started.append(weakref.ref(decoding := start(*arguments)))
        return decoding

    monkeypatch.setattr(subject, "_start", watched)
    gc.disable()
    try:
        subject.generate(PROMPTS, Beams(2, max_tokens=4))
        assert [each() for each in started] == [None]
    finally:
        gc.enable()


@pytest.mark.parametrize(
    "fault", [lambda x: x.nonzero(), lambda x: x[x > 0], lambda x: x + float(x[0])]
)
def test_the_stand_in_refuses_what_a_gpu_would(recorded, fault):
    with torch.inference_mode(), pytest.raises(AssertionError):
        graphs._RECORDER.run_and_record(lambda: fault(torch.ones(2)))
