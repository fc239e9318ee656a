from unittest.mock import patch

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from skillqg.engine import int8
from skillqg.engine.engine import Engine
from skillqg.engine.hardware import Precision, has_fast_int8
from skillqg.engine.int8 import Int8Linear
from skillqg.engine.prompts import Prompt
from skillqg.models.pretrained import load_weights
from skillqg.models.tokenizer import Tokenizer
from tests.conftest import BASES, STORY

pytestmark = pytest.mark.skipif(not has_fast_int8(torch.device("cpu")), reason="needs AVX2")


def relative_errors(found, exact):
    return (found - exact).norm(dim=1) / exact.norm(dim=1)


@given(st.integers(1, 40), st.integers(0, 1000))
def test_each_row_and_its_gradient_are_accurate_whatever_the_other_rows_hold(count, seed):
    torch.manual_seed(seed)
    linear = torch.nn.Linear(96, 80)
    scales = 10 ** (4 * torch.rand(count, 1) - 2)
    rows, upstream = (
        (torch.randn(count, 96) * scales).requires_grad_(),
        torch.randn(count, 80) * scales,
    )
    outputs = [layer(rows) for layer in (Int8Linear(linear, backward=True), linear)]
    gradients = [torch.autograd.grad(output, rows, upstream)[0] for output in outputs]
    assert relative_errors(*outputs).max() < 0.03
    assert relative_errors(*gradients).max() < 0.03


@given(st.integers(1, 40), st.integers(0, 1000))
def test_the_kernel_for_few_rows_gives_the_numbers_of_the_other(count, seed):
    torch.manual_seed(seed)
    linear, rows = torch.nn.Linear(96, 80), torch.randn(count, 96)
    with patch.object(int8, "has_vnni", lambda: False):
        torch.testing.assert_close(
            Int8Linear(linear, decoding=True)(rows), Int8Linear(linear)(rows)
        )


@pytest.mark.parametrize("decoding", [False, True])
def test_extreme_values_do_not_saturate_and_zeros_stay_zero(decoding):
    linear = torch.nn.Linear(64, 4, bias=False)
    linear.weight.data.fill_(1)
    rows = torch.tensor([[1.0], [-1.0], [0.0]]).expand(3, 64)
    assert Int8Linear(linear, decoding=decoding)(rows)[:, 0].tolist() == pytest.approx([64, -64, 0])


@pytest.mark.parametrize(("name", "role"), [("gpt2", "language model"), ("t5", "generator")])
def test_real_models_keep_their_probabilities(name, role):
    """Their last norm makes a few features huge, which an unbalanced head would not survive."""
    tokens = Tokenizer(BASES[name]).encode(STORY)

    def log_probs(precision):
        engine = Engine(load_weights(BASES[name], role), precision, torch.device("cpu"))
        others = range(5, 32_000, 1000)
        prompts = [Prompt(tokens[:60], tokens[60 : 61 + n % 16]) for n in range(len(others))]
        return torch.tensor(engine.score(prompts, [(token,) for token in others]))

    assert (log_probs(Precision.INT8) - log_probs(Precision.FP32)).abs().mean() < 0.3
