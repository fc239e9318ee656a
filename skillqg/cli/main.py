"""The commands and their options."""

import io
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from skillqg import defaults
from skillqg.cli.parameters import (
    Address,
    Beams,
    Device,
    IdColumn,
    Inputs,
    Model,
    Output,
    OutputOrPrint,
    Overwrite,
    Precision,
    Rows,
    Seed,
    Skills,
    TextColumn,
    Workers,
    listed,
)
from skillqg.errors import SkillQGError, require_package

app = typer.Typer(
    help="Turn English text into verified, skill-labelled question-answer pairs.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command()
def generate(
    inputs: Inputs,
    output: OutputOrPrint = None,
    skills: Skills = None,
    per_passage: Annotated[
        int, Option(help="The most questions for one passage.")
    ] = defaults.PER_PASSAGE,
    min_score: Annotated[
        float, Option(help="Drop pairs that score lower, from 0 to 1.")
    ] = defaults.MIN_SCORE,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
    overwrite: Overwrite = False,
    model: Model = defaults.MODEL,
    skill_model: Annotated[
        str, Option(help="The skill extractor, named as --model is.")
    ] = defaults.SKILL_MODEL,
    answer_model: Annotated[
        str, Option(help="Verifies the pairs of a --model that cannot answer.")
    ] = defaults.MODEL,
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
            answer_model=answer_model,
            beams=beams,
            seed=seed,
            device=device,
            precision=precision,
        )
    )
    from skillqg.cli.runs import Corpus, Run, run_generate

    run = Run(models, output, overwrite, workers, address)
    run_generate(run, Corpus(inputs, text_column, id_column), options)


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
def elicit(
    inputs: Inputs,
    output: Output,
    skills: Skills = None,
    preset: Annotated[
        str, Option(help="paper (5 focuses a template, 10 samples each) or quick (1 and 2).")
    ] = "paper",
    text_column: TextColumn = None,
    id_column: IdColumn = None,
    overwrite: Overwrite = False,
    model: Annotated[
        str, Option(help="A GPT-2 model, by Hugging Face name or folder.")
    ] = defaults.KNOWLEDGE_MODEL,
    seed: Seed = 0,
    device: Device = "auto",
    precision: Precision = "auto",
    workers: Workers = None,
    address: Address = None,
) -> None:
    """Write what a language model knows about each passage, for each skill."""
    from skillqg.models.folder import KnowledgeSettings
    from skillqg.options import ModelOptions
    from skillqg.settings import one_of
    from skillqg.skills import parse_skills

    samples = defaults.KNOWLEDGE_PRESETS[one_of("preset", preset, defaults.KNOWLEDGE_PRESETS)]
    name = str(Path(model).resolve()) if Path(model).is_dir() else model
    settings = KnowledgeSettings.checked({"model": name, **samples})
    wanted = parse_skills(",".join(skills) if skills else None)
    models = ModelOptions.checked(dict(seed=seed, device=device, precision=precision))
    from skillqg.cli.runs import Corpus, Run, run_elicit

    run = Run(models, output, overwrite, workers, address)
    run_elicit(run, Corpus(inputs, text_column, id_column), wanted, settings)


@app.command()
def why(
    inputs: Annotated[
        list[Path], Argument(help="Treebank folders or files, or text as generate takes it.")
    ],
    output: OutputOrPrint = None,
    relations: Annotated[
        list[str] | None, Option(help="Any of explicit,implicit,altlex. Default: all.")
    ] = None,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
    overwrite: Overwrite = False,
    workers: Workers = None,
    address: Address = None,
) -> None:
    """Write why-questions by rule, about a treebank's causal relations or those found in text."""
    from skillqg.cli.runs import Corpus, Run, run_why
    from skillqg.discourse.relations import Signal
    from skillqg.options import ModelOptions
    from skillqg.settings import one_of

    signals = [Signal(one_of("relation", each, list(Signal))) for each in listed(relations)]
    run = Run(ModelOptions(device="cpu"), output, overwrite, workers, address)
    run_why(run, Corpus(inputs, text_column, id_column), signals or list(Signal))


@app.command()
def evaluate(
    data: Annotated[
        Path, Argument(help="References: a table, a SQuAD file, or FairytaleQA's folder.")
    ],
    task: Annotated[
        str, Option(help="ask, answer, or questions: asking without an answer.")
    ] = "ask",
    model: Annotated[
        list[str] | None, Option(help="A model to score; repeat it to compare.")
    ] = None,
    predictions: Annotated[
        list[Path] | None, Option(help="A file of any system's predictions; may be repeated.")
    ] = None,
    metrics: Annotated[
        list[str] | None, Option(help="Names, separated by commas. Default: all of the task's.")
    ] = None,
    sample: Annotated[
        int | None, Option(min=1, help="Score a fixed random sample of this many passages.")
    ] = None,
    split: Annotated[str, Option(help="Of a data set that has splits.")] = "test",
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A .json or .html file, or a folder for both."),
    ] = None,
    overwrite: Overwrite = False,
    beams: Beams = defaults.BEAMS,
    seed: Seed = 0,
    device: Device = "auto",
    precision: Precision = "auto",
    workers: Workers = None,
    address: Address = None,
) -> None:
    """Score models or predictions, overall and by skill, and compare them."""
    require_package("sacrebleu", extra="evaluate")
    from skillqg.cli.evaluation import run_evaluate
    from skillqg.cli.runs import Run
    from skillqg.datasets.sources import Source
    from skillqg.evaluation.catalogue import EvaluationTask
    from skillqg.evaluation.references import References
    from skillqg.evaluation.saving import ReportFiles
    from skillqg.options import ModelOptions
    from skillqg.settings import one_of

    options = ModelOptions.checked(dict(beams=beams, seed=seed, device=device, precision=precision))
    chosen = EvaluationTask(one_of("task", task, list(EvaluationTask)))
    usual = "discourse" if chosen is EvaluationTask.QUESTIONS else defaults.MODEL
    run_evaluate(
        Run(options, None, overwrite, workers, address),
        References(Source.at(data, split), chosen, sample),
        model or ([] if predictions else [usual]),
        predictions or [],
        listed(metrics),
        ReportFiles(output, overwrite) if output else None,
    )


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
    """Train a model, or run an augmentation experiment. The same command resumes."""
    from skillqg.training.recipe import load_recipe, read_yaml

    output, values = output or Path("runs", recipe.stem), read_yaml(recipe)
    if values.get("kind") == "augmentation":
        require_package("sacrebleu", extra="evaluate")
        from skillqg.augmentation.experiment import Setup
        from skillqg.augmentation.run import Augmentation
        from skillqg.cli.evaluation import print_report

        setup = Setup(values, recipe, data_dir, workers, seed)
        print_report(Augmentation(setup, output, address, typer.echo).run())
        typer.echo(f"the report is in {output / 'report.html'}")
    else:
        loaded = load_recipe(recipe, data_dir, workers, seed)
        from skillqg.training.run import train

        train(loaded, output, address, typer.echo)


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
