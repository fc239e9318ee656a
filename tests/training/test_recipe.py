import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from skillqg.datasets.example import Example
from skillqg.engine.hardware import Precision
from skillqg.errors import SkillQGError
from skillqg.models.folder import open_model
from skillqg.models.pretrained import load_merged
from skillqg.skills import Skill
from skillqg.training.data import TrainingData
from skillqg.training.finishing import best_threshold
from skillqg.training.learner import Learner
from skillqg.training.plan import make_plan
from skillqg.training.recipe import Recipe, checked_recipe, read_yaml
from skillqg.training.rows import make_rows
from skillqg.training.schedule import learning_rate, share_of_step
from tests.training.recipes import saved_recipe, tiny_recipe

EXAMPLES = [
    Example("The dam burst.", "What burst?", "the dam", Skill.REMEMBER),
    Example("The dam burst.", "Who built it?", "", Skill.REMEMBER),
]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"lerning_rate": 1}, "unknown key 'lerning_rate'; did you mean 'learning_rate'?"),
        ({"resources": {"wokers": 2}}, "resources: unknown key 'wokers'; did you mean 'workers'?"),
        (
            {"resources": {"zero_stage": 4}},
            "resources.zero_stage: Input should be 1, 2 or 3, not 4",
        ),
        ({"start_from": "default"}, "give either base"),
        ({"precision": "int8", "lora": None}, "needs lora"),
    ],
)
def test_a_wrong_recipe_is_explained(tmp_path, changes, message):
    path = saved_recipe(tmp_path / "recipe.yaml", tiny_recipe(base="any", **changes))
    with pytest.raises(SkillQGError) as error:
        checked_recipe(read_yaml(path), path, None, None, None)
    assert str(error.value).startswith(f"{path}: ")
    assert message in str(error.value)


def test_one_sequence_teaches_proposing_and_asking(tiny_bases, tokenizer):
    tasks = {"propose": 0.25, "ask": 1, "answer": 0.5}
    plan = make_plan(Recipe(**tiny_recipe(base=str(tiny_bases["bart"]), tasks=tasks)))
    (row,) = make_rows(EXAMPLES, plan)
    tokens = [token for sequence in row["sequences"] for token in sequence[1:]]

    def taught(weight):
        chosen = [
            token for token, each in zip(tokens, row["weights"], strict=True) if each == weight
        ]
        return tokenizer.decode(chosen), chosen.count(tokenizer.end)

    assert len(row["sequences"]) == 3
    assert [taught(weight) for weight in tasks.values()] == [
        ("the dam", 1),
        ("What burst?", 1),
        ("the dam", 2),
    ]


@pytest.mark.parametrize("family", ["bart", "t5"])
@pytest.mark.parametrize("layout", ["encode-once", "paper"])
def test_a_saved_adapter_has_the_same_loss_in_transformers_and_when_continued(
    tmp_path, tiny_bases, family, layout
):
    plan = make_plan(Recipe(**tiny_recipe(base=str(tiny_bases[family]), layout=layout)))
    torch.manual_seed(0)
    learner, rows = Learner(plan, Precision.FP32), make_rows(EXAMPLES, plan)
    untrained = learner(rows).item()
    for parameter in learner.parameters():
        if parameter.requires_grad:
            parameter.data = torch.randn_like(parameter).mul(0.3).half().float()
    learner.save(tmp_path / "model")

    model, expected = load_merged(open_model(tmp_path / "model", "generator")), 0
    for row in rows:
        losses = [
            torch.nn.functional.cross_entropy(
                model(
                    torch.tensor([row["context"]]), decoder_input_ids=torch.tensor([each[:-1]])
                ).logits[0],
                torch.tensor(each[1:]),
                reduction="none",
            )
            for each in row["sequences"]
        ]
        expected += (torch.cat(losses) @ torch.tensor(row["weights"], dtype=torch.float32)).item()
    assert learner(rows).item() == pytest.approx(expected, rel=1e-5)
    assert abs(expected - untrained) > 0.02
    for lora in ({}, None):
        continued = make_plan(Recipe(**tiny_recipe(start_from=str(tmp_path / "model"), lora=lora)))
        assert Learner(continued, Precision.FP32)(rows).item() == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("lora", [{"rank": 4}, {"first_encoder_layer": 4}])
def test_an_adapter_is_never_continued_in_part(lora):
    with pytest.raises(SkillQGError, match="to continue from this adapter"):
        make_plan(Recipe(**tiny_recipe(start_from="default", lora=lora)))


def test_every_row_comes_once_in_each_epoch(tiny_bases):
    recipe = Recipe(**tiny_recipe(base=str(tiny_bases["bart"])))
    contexts = [
        tuple(each)
        for each in TrainingData(make_plan(recipe)).tables()["train"]["context"].to_pylist()
    ]
    epochs = [contexts[start : start + 6] for start in range(0, len(contexts), 6)]
    assert [len(set(epoch)) for epoch in epochs] == [6] * 4
    assert epochs[0] != epochs[1]


@given(
    st.lists(st.integers(1, 50), min_size=1, max_size=20), st.integers(1, 4), st.integers(1, 200)
)
def test_workers_share_a_step_exactly_in_equally_many_passes(lengths, workers, budget):
    rows = [{"context": [n] * length, "weights": []} for n, length in enumerate(lengths)]
    shares = [share_of_step(rows, rank, workers, budget) for rank in range(workers)]
    assert len({len(passes) for passes in shares}) == 1
    taken = [row["context"][0] for passes in shares for each in passes for row in each]
    assert sorted(taken) == list(range(len(rows)))


def test_the_rate_warms_up_and_decays():
    recipe = Recipe(**tiny_recipe(base="any", learning_rate=1, warmup_share=0.25))
    assert [learning_rate(recipe, step, 8) for step in (1, 2, 3, 8)] == pytest.approx(
        [1 / 2, 1, 6 / 7, 1 / 7]
    )


def test_a_rare_skill_gets_a_low_threshold():
    assert best_threshold(
        [0.3, 0.2, 0.1, 0.1, 0.05], [True, True, False, False, False]
    ) == pytest.approx(0.15)
    assert best_threshold([0.3, 0.2], [False, False]) == 0.5
