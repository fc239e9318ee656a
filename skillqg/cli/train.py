"""The `train` command."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from skillqg.cli.parameters import Address
from skillqg.errors import SkillQGError, require_package


def train(
    recipe: Annotated[Path, Argument(help="A YAML recipe.")],
    output: Annotated[
        str | None,
        Option("--output", "-o", help="The model's folder or s3:// prefix. Default: runs/RECIPE."),
    ] = None,
    data_dir: Annotated[
        str | None, Option(help="A folder or s3:// prefix. Replaces the recipe's data_dir.")
    ] = None,
    workers: Annotated[int | None, Option(help="Replaces the recipe's number of workers.")] = None,
    seed: Annotated[int | None, Option(help="Replaces the recipe's seed.")] = None,
    address: Address = None,
) -> None:
    """Train a model, or run an augmentation experiment. The same command resumes."""
    # Now, and not after data has been copied or an experiment's pairs generated.
    require_package("deepspeed", extra="train")
    if recipe.parts[:1] == ("jobs",) and not Path("jobs").exists():
        raise SkillQGError(
            f"{recipe}: not found; pip does not install the recipes, so run this in a clone of "
            "skillqg's repository"
        )
    from skillqg.storage.locations import local_folder, locate
    from skillqg.storage.s3 import SCHEME
    from skillqg.training.recipe import checked_recipe, read_yaml

    folder, values = locate(output or Path("runs", recipe.stem)), read_yaml(recipe)
    if not data_dir and str(values.get("data_dir")).startswith(SCHEME):
        data_dir = values["data_dir"]
    data = local_folder(locate(data_dir)) if data_dir else None
    if values.get("kind") != "augmentation":
        loaded = checked_recipe(values, recipe, data, workers, seed)
        from skillqg.training.run import train

        train(loaded, folder, address, typer.echo)
        return
    if not isinstance(folder, Path):
        raise SkillQGError(f"{folder}: an augmentation experiment needs a local folder")
    require_package("sacrebleu", extra="evaluate")
    from skillqg.augmentation.experiment import Setup
    from skillqg.augmentation.run import Augmentation
    from skillqg.cli.scoring import print_report

    setup = Setup(values, recipe, data, workers, seed)
    print_report(Augmentation(setup, folder, address, typer.echo).run())
    typer.echo(f"the report is in {folder / 'report.html'}")
