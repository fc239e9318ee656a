"""Real Ray Train workers with DeepSpeed."""

import json
import signal

import pytest
import torch

from skillqg import QuestionGenerator, Skill
from skillqg.errors import SkillQGError
from skillqg.models.folder import open_model
from skillqg.ray_runtime import ray_session
from skillqg.training.recipe import Recipe
from skillqg.training.run import train
from tests.training.recipes import logged_losses, tiny_recipe


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    def run(**changes):
        output = tmp_path_factory.mktemp("run")
        on_ctrl_c = signal.getsignal(signal.SIGINT)
        train(Recipe(**tiny_recipe(**changes)), output)
        assert signal.getsignal(signal.SIGINT) is on_ctrl_c
        return output

    with ray_session(min_cpus=2):
        yield run


@pytest.fixture(scope="module")
def one_worker(run, tiny_bases):
    return run(base=str(tiny_bases["bart"]), resources={"zero_stage": 1})


@pytest.mark.parametrize("stage", [pytest.param(2, marks=pytest.mark.slow), 3])
def test_two_workers_have_the_losses_of_one(run, tiny_bases, one_worker, stage):
    # The small budget gives each worker several passes a step, one of them empty.
    resources = {"workers": 2, "zero_stage": stage, "max_batch_tokens": 200}
    losses = logged_losses(run(base=str(tiny_bases["bart"]), resources=resources))
    expected = logged_losses(one_worker)
    assert list(losses) == [1, 2, 3, 4, 5]
    assert expected[5][0] < expected[1][0] - 0.1
    for step, pair in losses.items():
        assert pair == pytest.approx(expected[step], abs=1e-3)


def test_a_folder_with_another_run_is_left_alone(tiny_bases, one_worker, tmp_path):
    values = tiny_recipe(base=str(tiny_bases["bart"]), resources={"zero_stage": 1})
    lines = []
    train(Recipe(**values), one_worker, show=lines.append)
    assert "already holds this recipe's finished model" in lines[0]
    # Version 0.1.0 wrote the same record without the keys that recipes gained later.
    record = json.loads((one_worker / "recipe.json").read_bytes())
    del record["knowledge"]
    for source in record["train"] + record["validation"]:
        del source["share"], source["relations"], source["without_every"]
    (one_worker / "recipe.json").write_text(json.dumps(record))
    train(Recipe(**values), one_worker, show=lines.append)
    assert lines[1] == lines[0]
    with pytest.raises(SkillQGError, match="holds a run with other seed, data"):
        train(Recipe(**values | {"seed": 1}), one_worker)
    (tmp_path / "notes.txt").touch()
    with pytest.raises(SkillQGError, match="already holds other files"):
        train(Recipe(**values), tmp_path)


@pytest.mark.skipif(torch.cuda.device_count() > 1, reason="this cluster has the GPUs")
def test_gpus_that_will_never_come_are_not_waited_for(run, tiny_bases, monkeypatch):
    monkeypatch.setattr("skillqg.ray_runtime.AUTOSCALER_SECONDS", 1)
    with pytest.raises(SkillQGError, match=r"2 GPUs are needed, but .* is adding none"):
        run(base=str(tiny_bases["bart"]), resources={"workers": 2, "gpu": True})


def test_full_training_in_bf16_saves_the_best_step_as_a_usable_model(run, tiny_bases):
    output = run(
        base=str(tiny_bases["t5"]),
        lora=None,
        layout="paper",
        tasks={"ask": 1},
        precision="bf16",
        dropout=0.1,
        max_steps=3,
        resources={"workers": 2, "zero_stage": 3},
    )
    losses = logged_losses(output)
    assert losses[3][1] < losses[1][1]
    generator = QuestionGenerator(output, beams=1)
    assert generator.ask("The dam burst.", "the dam", "remember")
    with pytest.raises(SkillQGError, match="not trained to answer"):
        generator.answer("The dam burst.", "What burst?")


def test_a_skill_extractor_gets_a_threshold_for_each_skill(run, tiny_bases):
    output = run(kind="skill-extractor", base=str(tiny_bases["distilbert"]), precision="auto")
    thresholds = open_model(output, "skill-extractor").info.thresholds
    assert list(thresholds) == list(Skill)
    assert all(0 < each < 1 for each in thresholds.values())
    assert logged_losses(output)[5][0] < logged_losses(output)[1][0]
