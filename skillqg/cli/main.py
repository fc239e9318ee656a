"""The commands and their options."""

import io
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from skillqg import defaults
from skillqg.errors import SkillQGError

app = typer.Typer(
    help="Turn English text into verified, skill-labelled question-answer pairs.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Rows = Annotated[Path, Argument(help="A .jsonl, .csv or .parquet file.")]
Output = Annotated[Path, Option("--output", "-o", help="A .jsonl, .csv or .parquet file.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output file if it exists.")]
Model = Annotated[str, Option(help="A bundled model's name, or a model folder.")]
Beams = Annotated[int, Option(help="Beam width; 1 is greedy search.")]
Seed = Annotated[int, Option(help="Another seed proposes other answers.")]
Device = Annotated[str, Option(help="auto, cpu or cuda.")]
Precision = Annotated[str, Option(help="auto, int8, bf16 or fp32.")]
Address = Annotated[
    str | None, Option(help="A Ray head's HOST:PORT, or auto. Default: a private Ray.")
]
Workers = Annotated[
    int | None,
    Option(min=0, help="Ray workers; 0 stays in this process. Default: by the input's size."),
]


@app.command()
def generate(
    inputs: Annotated[
        list[Path], Argument(help=".txt, .jsonl, .csv or .parquet files, or folders.")
    ],
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A .jsonl, .csv or .parquet file. Default: print."),
    ] = None,
    skills: Annotated[
        list[str] | None,
        Option(help="Any of remember,understand,analyze,create,evaluate. Default: all."),
    ] = None,
    per_passage: Annotated[
        int, Option(help="The most questions for one passage.")
    ] = defaults.PER_PASSAGE,
    min_score: Annotated[
        float, Option(help="Drop pairs that score lower, from 0 to 1.")
    ] = defaults.MIN_SCORE,
    text_column: Annotated[str | None, Option(help="A table's text column. Default: text.")] = None,
    id_column: Annotated[str | None, Option(help="A table's id column. Default: id.")] = None,
    overwrite: Overwrite = False,
    model: Model = defaults.MODEL,
    skill_model: Annotated[
        str, Option(help="The skill extractor, named as --model is.")
    ] = defaults.SKILL_MODEL,
    beams: Beams = defaults.BEAMS,
    seed: Seed = 0,
    device: Device = "auto",
    precision: Precision = "auto",
    workers: Workers = None,
    address: Address = None,
) -> None:
    """Write verified question-answer pairs for a corpus."""
    from skillqg.options import GenerateOptions, ModelOptions

    wanted = ",".join(skills) if skills else None
    options = GenerateOptions.checked(
        dict(skills=wanted, per_passage=per_passage, min_score=min_score)
    )
    models = ModelOptions.checked(
        dict(
            model=model,
            skill_model=skill_model,
            beams=beams,
            seed=seed,
            device=device,
            precision=precision,
        )
    )
    from skillqg.cli.runs import Run, run_generate

    run_generate(
        Run(models, output, overwrite, workers, address), inputs, options, text_column, id_column
    )


def _add_row_command(name: str, summary: str) -> None:
    @app.command(name, help=summary)
    def command(
        rows: Rows,
        output: Output,
        overwrite: Overwrite = False,
        model: Model = defaults.MODEL,
        beams: Beams = defaults.BEAMS,
        device: Device = "auto",
        precision: Precision = "auto",
        workers: Workers = None,
        address: Address = None,
    ) -> None:
        from skillqg.options import ModelOptions

        models = ModelOptions.checked(
            dict(model=model, beams=beams, device=device, precision=precision)
        )
        from skillqg.cli.runs import Run, run_rows

        run_rows(Run(models, output, overwrite, workers, address), name, rows)


_add_row_command("ask", "Add a question to rows of passage, answer and skill.")
_add_row_command("answer", "Add an answer to rows of passage and question.")


@app.command()
def train(
    recipe: Annotated[Path, Argument(help="A YAML recipe.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="The model's folder. Default: runs/RECIPE.")
    ] = None,
    data_dir: Annotated[Path | None, Option(help="Replaces the recipe's data_dir.")] = None,
    workers: Annotated[int | None, Option(help="Replaces the recipe's number of workers.")] = None,
    seed: Annotated[int | None, Option(help="Replaces the recipe's seed.")] = None,
    address: Address = None,
) -> None:
    """Train a model. Run the same command again to resume."""
    from skillqg.training.recipe import load_recipe

    loaded = load_recipe(recipe, data_dir, workers, seed)
    from skillqg.training.run import train

    train(loaded, output or Path("runs", recipe.stem), address, typer.echo)


def main() -> None:
    # Unwinding stops Ray's processes and removes unfinished files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="skillqg")
    except (SkillQGError, OSError) as error:
        from skillqg.cli.display import printable

        named = isinstance(error, OSError) and error.filename
        message = f"{error.filename}: {error.strerror}" if named else str(error)  # type: ignore[union-attr]
        sys.exit(f"error: {printable(message)}")
