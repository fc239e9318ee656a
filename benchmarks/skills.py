"""How well the skill extractor tells which skills a FairytaleQA passage has questions of."""

from pathlib import Path

import typer

from skillqg.datasets.fairytaleqa import read_fairytaleqa
from skillqg.options import ModelOptions
from skillqg.skills import Skill
from skillqg.stages.pipeline import Pipeline
from skillqg.training.rows import skills_by_text


def main(fairytaleqa: Path, split: str = "val", model: str = "skills") -> None:
    present = skills_by_text(list(read_fairytaleqa(fairytaleqa, split)), "skill-extractor")
    extractor = Pipeline(ModelOptions(skill_model=model)).extractor
    found = dict(zip(present, extractor.probabilities(list(present)), strict=True))
    print("| Skill | Passages with it | Offered for | Precision | Recall |")
    print("| --- | --- | --- | --- | --- |")
    for skill in Skill:
        having = {passage for passage in present if skill in present[passage]}
        offered = {each for each in found if found[each][skill] >= extractor.thresholds[skill]}
        hits = len(having & offered)
        print(
            f"| {skill} | {len(having) / len(present):.0%} | {len(offered) / len(present):.0%} "
            f"| {hits / max(1, len(offered)):.2f} | {hits / max(1, len(having)):.2f} |"
        )


if __name__ == "__main__":
    typer.run(main)
