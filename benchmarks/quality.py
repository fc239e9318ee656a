"""ROUGE-L of `skillqg ask` and `skillqg answer` on a FairytaleQA split."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import typer

from benchmarks.scoring import mean_with_error, rouge_l
from skillqg.datasets.fairytaleqa import read_fairytaleqa
from skillqg.export.jsonl import write_jsonl
from skillqg.records import Row
from skillqg.skills import Skill


def _run(command: str, rows: Sequence[Row], column: str, options: Sequence[str]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.jsonl"), Path(folder, "out.jsonl")
        write_jsonl(source, [rows])
        arguments = [command, str(source), "-o", str(output), *options]
        subprocess.run([sys.executable, "-m", "skillqg", *arguments], check=True)
        return [json.loads(line)[column] for line in output.read_bytes().splitlines()]


def main(fairytaleqa: Path, split: str = "val", options: str = "") -> None:
    """OPTIONS go to skillqg, as in --options '--precision fp32'."""
    examples = list(read_fairytaleqa(fairytaleqa, split))
    to_ask = [{"passage": e.passage, "answer": e.answer, "skill": e.skill} for e in examples]
    to_answer = [{"passage": e.passage, "question": e.question} for e in examples]
    questions = _run("ask", to_ask, "question", options.split())
    answers = _run("answer", to_answer, "answer", options.split())
    asked = rouge_l(questions, [[e.question] for e in examples])
    answered = rouge_l(answers, [[e.answer, e.second_answer] for e in examples])
    print("| Skill | Rows | `ask` | `answer` |\n| --- | --- | --- | --- |")
    for skill in (None, *Skill):
        rows = [n for n, example in enumerate(examples) if skill in (None, example.skill)]
        means = (mean_with_error([scores[n] for n in rows]) for scores in (asked, answered))
        print(f"| {skill or 'all'} | {len(rows):,} | {' | '.join(means)} |")


if __name__ == "__main__":
    typer.run(main)
