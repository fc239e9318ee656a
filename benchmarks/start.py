"""Cold commands, beside importing transformers and loading BART-base. The files are all cached."""

import os
import statistics
import subprocess
import sys

import typer

from benchmarks.measuring import print_table, timed
from benchmarks.workloads import STORY
from skillqg.models.folder import open_model

_LOAD = """
import sys, transformers
transformers.AutoTokenizer.from_pretrained(sys.argv[1])
transformers.AutoModelForSeq2SeqLM.from_pretrained(sys.argv[1])
"""


def _run(arguments: list[str]) -> None:
    # Installed packages have their bytecode, and a checkout gets its own in the first round.
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "PYTHONDONTWRITEBYTECODE": ""}
    subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True)


def main(rounds: int = 5) -> None:
    peer = "Importing transformers, and loading BART-base and its tokenizer"
    commands = {
        "`skillqg generate examples/lighthouse.txt`": ["-m", "skillqg", "generate", str(STORY)],
        peer: ["-c", _LOAD, open_model("default", "generator").weights],
        "`skillqg --help`": ["-m", "skillqg", "--help"],
    }
    found = [{name: timed(_run, each)[0] for name, each in commands.items()} for _ in range(rounds)]
    medians = {name: statistics.median(each[name] for each in found) for name in commands}
    print_table(
        f"Cold start: the median of {rounds}",
        ["Command", "Seconds", "Ratio"],
        ((name, f"{own:.2f}", f"{own / medians[peer]:.2f}x") for name, own in medians.items()),
    )


if __name__ == "__main__":
    typer.run(main)
