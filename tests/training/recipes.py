import re

import yaml

from tests.conftest import ROOT


def tiny_recipe(**changes):
    """The smoke recipe's rows, on other weights."""
    return {
        "data_dir": str(ROOT / "jobs" / "smoke"),
        "train": [{"format": "rows", "path": "train.jsonl", "epochs": 4}],
        "validation": [{"format": "rows", "path": "validation.jsonl"}],
        "max_passage_tokens": 128,
        "batch_size": 5,
        "learning_rate": 0.02,
        "validate_every": 1,
        "precision": "fp32",
    } | changes


def saved_recipe(path, values):
    path.write_text(yaml.safe_dump(values))
    return path


def logged_losses(folder):
    """Step: (training loss, validation loss). A repeated step's last line wins."""
    pattern = r"step (\d+)/\d+  loss ([\d.]+)  validation loss ([\d.]+)"
    lines = re.findall(pattern, (folder / "training.log").read_text())
    return {int(step): (float(loss), float(validation)) for step, loss, validation in lines}
