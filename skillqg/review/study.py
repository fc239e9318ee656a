"""Starting a study, or reopening the one that the same command started."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from skillqg.errors import SkillQGError
from skillqg.review.drawing import Draw
from skillqg.review.store import Plan, PlannedSystem, Store, create_study, holds_data
from skillqg.review.systems import System, find_systems
from skillqg.review.tasks import Task
from skillqg.tally import Tally

DEFAULT_SAMPLE = 100


class Request(NamedTuple):
    """What is left out has its default in a new study, and its stored value in an old one."""

    inputs: Sequence[str] = ()
    tasks: Sequence[Task] = ()
    sample: int | None = None
    seed: int | None = None

    def ordered_tasks(self) -> list[Task]:
        return [task for task in Task if task in self.tasks]


def open_study(path: Path, request: Request, tally: Tally, create: bool = True) -> Store:
    """`tally` counts the rows that a new study leaves out."""
    is_new = not holds_data(path)
    if is_new and not (create and request.inputs):
        raise SkillQGError(f"{path}: holds no study; start one with: skillqg review INPUT...")
    systems = find_systems(request.inputs)
    digests = [system.digest() for system in systems]
    if is_new:
        _start(path, request, systems, digests, tally)
    store = Store(path)
    if change := _change(store.plan, request, digests):
        raise SkillQGError(
            f"{path}: {change}; name another --db for a new study, or only this --db to reopen it"
        )
    return store


def _start(
    path: Path, request: Request, systems: Sequence[System], digests: Sequence[str], tally: Tally
) -> None:
    tasks, sample = request.ordered_tasks(), request.sample or DEFAULT_SAMPLE
    with_skills = not tasks or Task.SKILL in tasks
    outputs = {system.name: system.outputs(with_skills, tally) for system in systems}
    draw = Draw(outputs, sample, request.seed or 0)
    items = draw.items(tasks)
    planned = [
        PlannedSystem(
            name=name,
            digest=digest,
            rows=len(rows),
            different_pairs=draw.different_pairs[name],
            identical_pairs=draw.identical_pairs[name],
        )
        for (name, rows), digest in zip(outputs.items(), digests, strict=True)
    ]
    drawn = list(dict.fromkeys(item.task for item in items))
    plan = Plan(systems=planned, tasks=drawn, sample=sample, seed=request.seed or 0)
    create_study(path, plan, items)


def _change(plan: Plan, request: Request, digests: Sequence[str]) -> str | None:
    stored = [system.digest for system in plan.systems]
    if digests and sorted(digests) == sorted(stored) and digests != stored:
        return f"the study has its inputs in the order {_names(plan)}"
    if digests and len(digests) != len(stored):
        return f"the study has {len(stored)} input(s), {_names(plan)}"
    for given, digest, known in zip(request.inputs, digests, stored, strict=False):
        if digest != known:
            return f"{given} is not what the study was started with"
    if request.tasks and request.ordered_tasks() != plan.tasks:
        return f"the study has --tasks {','.join(plan.tasks)}"
    for option in ("sample", "seed"):
        if getattr(request, option) not in (None, getattr(plan, option)):
            return f"the study has --{option} {getattr(plan, option)}"
    return None


def _names(plan: Plan) -> str:
    return ", ".join(system.name for system in plan.systems)
