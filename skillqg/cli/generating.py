"""The commands that write records: `generate`, `ask`, `answer`, `elicit` and `why`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from skillqg import defaults
from skillqg.cli.parameters import (
    Address,
    AnswerModel,
    Beams,
    Device,
    DryRun,
    GpusPerWorker,
    IdColumn,
    Inputs,
    KeepDuplicates,
    Model,
    Output,
    OutputOrPrint,
    Overwrite,
    Precision,
    Rows,
    Seed,
    ShardSize,
    SkillModel,
    Skills,
    TextColumn,
    Verifier,
    Workers,
    listed,
)


def generate(
    inputs: Inputs,
    output: OutputOrPrint = None,
    skills: Skills = None,
    per_passage: Annotated[
        int | None,
        Option(help=f"The most questions for one passage. Default: {defaults.PER_PASSAGE}."),
    ] = None,
    total: Annotated[
        int | None, Option(min=1, help="Spread this many questions evenly over the corpus.")
    ] = None,
    choices: Annotated[
        int | None, Option(help="Make questions multiple choice, with this many options.")
    ] = None,
    min_score: Annotated[
        float, Option(help="Drop pairs that score lower, from 0 to 1.")
    ] = defaults.MIN_SCORE,
    max_grade: Annotated[
        float | None, Option(help="Drop questions with a higher reading grade.")
    ] = None,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
    keep_duplicates: KeepDuplicates = False,
    overwrite: Overwrite = False,
    model: Model = defaults.MODEL,
    skill_model: SkillModel = defaults.SKILL_MODEL,
    answer_model: AnswerModel = defaults.MODEL,
    verifier: Verifier = defaults.VERIFIER,
    beams: Beams = None,
    seed: Seed = 0,
    device: Device = "auto",
    precision: Precision = "auto",
    workers: Workers = None,
    address: Address = None,
    gpus_per_worker: GpusPerWorker = 1.0,
    shard_size: ShardSize = None,
    dry_run: DryRun = False,
) -> None:
    """Write verified question-answer pairs for a corpus."""
    from skillqg.options import MAX_PER_PASSAGE, GenerateOptions, ModelOptions

    usual = MAX_PER_PASSAGE if total else defaults.PER_PASSAGE
    options = GenerateOptions.checked(
        dict(
            skills=",".join(skills) if skills else None,
            per_passage=usual if per_passage is None else per_passage,
            min_score=min_score,
            choices=choices,
            max_grade=max_grade,
        )
    )
    named = dict(model=model, skill_model=skill_model, answer_model=answer_model, verifier=verifier)
    models = ModelOptions.checked(
        named | dict(beams=beams, seed=seed, device=device, precision=precision)
    )
    from skillqg.batch.jobs import GenerateJob
    from skillqg.batch.placement import Where
    from skillqg.batch.sources import CorpusSource, TotalSource
    from skillqg.batch.totals import TotalJob
    from skillqg.cli.runs import Delivery, execute

    corpus = (inputs, text_column, id_column, keep_duplicates)
    execute(
        "generate",
        TotalJob(options) if total else GenerateJob(options),
        TotalSource(*corpus, total) if total else CorpusSource(*corpus),
        models,
        Where(workers, address, gpus_per_worker),
        Delivery(output, overwrite, shard_size, dry_run),
    )


def _row_command(name: str, summary: str) -> Callable[..., None]:
    def command(
        rows: Rows,
        output: Output,
        overwrite: Overwrite = False,
        model: Model = defaults.MODEL,
        beams: Beams = None,
        device: Device = "auto",
        precision: Precision = "auto",
        workers: Workers = None,
        address: Address = None,
        gpus_per_worker: GpusPerWorker = 1.0,
        shard_size: ShardSize = None,
        dry_run: DryRun = False,
    ) -> None:
        from skillqg.options import ModelOptions

        models = ModelOptions.checked(
            dict(model=model, beams=beams, device=device, precision=precision)
        )
        from skillqg.batch.placement import Where
        from skillqg.batch.row_jobs import AnswerJob, AskJob
        from skillqg.batch.sources import RowSource
        from skillqg.cli.runs import Delivery, execute

        job = AskJob() if name == "ask" else AnswerJob()
        delivery = Delivery(output, overwrite, shard_size, dry_run)
        execute(
            name,
            job,
            RowSource(rows, job),
            models,
            Where(workers, address, gpus_per_worker),
            delivery,
        )

    command.__name__, command.__doc__ = name, summary
    return command


ask = _row_command("ask", "Add a question to rows of passage, answer and skill.")
answer = _row_command("answer", "Add an answer to rows of passage and question.")


def elicit(
    inputs: Inputs,
    output: Output,
    skills: Skills = None,
    preset: Annotated[
        str, Option(help="paper (5 focuses a template, 10 samples each) or quick (1 and 2).")
    ] = "paper",
    text_column: TextColumn = None,
    id_column: IdColumn = None,
    keep_duplicates: KeepDuplicates = False,
    overwrite: Overwrite = False,
    model: Annotated[
        str, Option(help="A GPT-2 model, by Hugging Face name or folder.")
    ] = defaults.KNOWLEDGE_MODEL,
    seed: Seed = 0,
    device: Device = "auto",
    precision: Precision = "auto",
    workers: Workers = None,
    address: Address = None,
    gpus_per_worker: GpusPerWorker = 1.0,
    shard_size: ShardSize = None,
    dry_run: DryRun = False,
) -> None:
    """Write what a language model knows about each passage, for each skill."""
    from skillqg.models.folder import KnowledgeSettings, beside
    from skillqg.options import ModelOptions
    from skillqg.settings import one_of
    from skillqg.skills import parse_skills

    samples = defaults.KNOWLEDGE_PRESETS[one_of("preset", preset, defaults.KNOWLEDGE_PRESETS)]
    settings = KnowledgeSettings.checked({"model": beside(Path(), model), **samples})
    wanted = parse_skills(",".join(skills) if skills else None)
    # The default model cuts the passages, so that their ids are those of `generate`.
    models = ModelOptions.checked(dict(seed=seed, device=device, precision=precision))
    from skillqg.batch.jobs import ElicitJob
    from skillqg.batch.placement import Where
    from skillqg.batch.sources import ElicitSource
    from skillqg.cli.runs import Delivery, execute

    execute(
        "elicit",
        ElicitJob(settings),
        ElicitSource(inputs, text_column, id_column, keep_duplicates, wanted),
        models,
        Where(workers, address, gpus_per_worker),
        Delivery(output, overwrite, shard_size, dry_run),
    )


def why(
    inputs: Annotated[
        list[str], Argument(help="Treebank folders or files, or text as generate takes it.")
    ],
    output: OutputOrPrint = None,
    relations: Annotated[
        list[str] | None, Option(help="Any of explicit,implicit,altlex. Default: all.")
    ] = None,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
    keep_duplicates: KeepDuplicates = False,
    overwrite: Overwrite = False,
    workers: Workers = None,
    address: Address = None,
    shard_size: ShardSize = None,
) -> None:
    """Write why-questions by rule, about a treebank's causal relations or those found in text."""
    from skillqg.batch.jobs import WhyJob
    from skillqg.batch.placement import Where
    from skillqg.batch.sources import WhySource
    from skillqg.cli.runs import Delivery, execute
    from skillqg.discourse.relations import Signal
    from skillqg.options import ModelOptions
    from skillqg.settings import one_of

    signals = {Signal(one_of("relation", each, list(Signal))) for each in listed(relations)}
    source = WhySource(inputs, text_column, id_column, keep_duplicates, sorted(signals or Signal))
    delivery = Delivery(output, overwrite, shard_size)
    execute("why", WhyJob(), source, ModelOptions(), Where(workers, address), delivery)
