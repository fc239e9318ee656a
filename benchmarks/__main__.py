"""Every speed benchmark, each in a process of its own.

python -m benchmarks FAIRYTALEQA BOOK.txt
"""

import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import torch
import typer

from benchmarks.measuring import CORES, matrix_rate
from skillqg.engine.hardware import has_fast_bf16, has_vnni


def main(fairytaleqa: Path, book: Path) -> None:
    features = {"VNNI": has_vnni(), "bf16": has_fast_bf16(torch.device("cpu"))}
    print(
        f"{CORES} cores of {torch.cpu.get_capabilities()['cpu_name']},",
        *(f"{'with' if present else 'no'} {name}," for name, present in features.items()),
        f"{matrix_rate() / 1e9:.0f} billion int8 operations a second",
    )
    packages = ("torch", "transformers", "ctranslate2", "ray")
    print(", ".join(f"{name} {version(name)}" for name in packages), flush=True)
    sections: dict[str, list[Path]] = {
        "ask": [fairytaleqa],
        "pairs": [book],
        "elicit": [fairytaleqa],
        "training": [fairytaleqa],
        "start": [],
        "engine": [],
        "interfaces": [fairytaleqa, book],
    }
    failed = [
        name
        for name, paths in sections.items()
        if subprocess.call([sys.executable, "-m", f"benchmarks.{name}", *paths])
    ]
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    typer.run(main)
