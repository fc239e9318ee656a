import re
import shutil

import pytest
import torch

from skillqg.models.lora import load_adapter
from skillqg.storage.locations import local_folder
from tests.processes import Command
from tests.training.recipes import logged_losses, saved_recipe, tiny_recipe

STEPS, EVERY = 90, 10


@pytest.mark.slow
def test_a_killed_worker_and_then_a_killed_driver_change_nothing(tmp_path, tiny_bases, request):
    values = tiny_recipe(
        base=str(tiny_bases["bart"]), batch_size=2, validate_every=EVERY, dropout=0.1
    )
    values["train"][0]["epochs"] = STEPS / 3
    saved_recipe(tmp_path / "recipe.yaml", values | {"resources": {"workers": 2}})
    log = tmp_path / "broken" / "training.log"

    def start(output):
        return Command("train", "recipe.yaml", "-o", output, cwd=tmp_path)

    def starts():
        return [int(step) for step in re.findall(r"from step (\d+)", log.read_text())]

    def has_checkpoints(attempt):
        attempts = log.read_text().split("from step") if log.exists() else []
        return len(attempts) > attempt and attempts[attempt].count("validation") >= 3

    first = start("broken")
    try:
        first.watch(until=lambda: has_checkpoints(1))
        first.running("RayTrainWorker")[0].kill()
        first.watch(until=lambda: has_checkpoints(2))
        assert first.process.poll() is None, first.finish()
        first.process.kill()
        status, output = start("broken").finish()
    finally:
        # Ray's idle agents outlive a killed driver by about a minute, but no worker may.
        leftovers = first.running("RayTrainWorker")
        first.kill()
    assert status == 0, output
    assert "left" in output
    assert not leftovers
    assert 0 == starts()[0] < starts()[1] < starts()[2] < STEPS

    # The unbroken run also shows that checkpoints and the model can go to S3.
    whole = request.getfixturevalue("prefix") if shutil.which("weed") else tmp_path / "whole"
    status, output = start(whole).finish()
    assert status == 0, output
    whole = local_folder(whole)
    assert list(whole.glob("checkpoints/*/model"))
    expected = logged_losses(whole)
    for step, (_, validation) in logged_losses(tmp_path / "broken").items():
        assert validation == pytest.approx(expected[step][1], abs=1e-3)
    torch.testing.assert_close(load_adapter(tmp_path / "broken"), load_adapter(whole))
