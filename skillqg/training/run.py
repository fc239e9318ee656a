"""`skillqg train`: from a recipe to a model folder."""

import hashlib
import json
import math
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from skillqg.errors import SkillQGError, require_package
from skillqg.models.folder import INFO_FILE
from skillqg.ray_runtime import ray_session
from skillqg.storage.claims import LOCK_FILE, claimed
from skillqg.storage.locations import (
    Location,
    draft_for,
    file_at,
    files_under,
    local_folder,
    publish,
    write_whole,
)
from skillqg.training.data import TrainingData
from skillqg.training.finishing import finish_model
from skillqg.training.informing import KNOWLEDGE_FILE, gather_knowledge
from skillqg.training.plan import make_plan
from skillqg.training.progress import Log
from skillqg.training.recipe import Recipe

_RECIPE_FILE = "recipe.json"
_LOG_FILE = "training.log"


def train(
    recipe: Recipe,
    output: Location,
    address: str | None = None,
    show: Callable[[str], None] = print,
) -> None:
    """Train a model into the folder `output`. Run again after an interruption, it resumes."""
    require_package("deepspeed", extra="train")
    output = output.resolve()
    plan = make_plan(recipe)
    data = TrainingData(plan)
    tables = data.tables()
    with _claimed(output, _identity(recipe, tables)):
        if (output / INFO_FILE).exists():
            show(f"{output} already holds this recipe's finished model")
            return
        log = Log(output / _LOG_FILE, show)
        if recipe.knowledge:
            file = output / KNOWLEDGE_FILE
            tables = data.tables(gather_knowledge(data.examples, recipe, file, address, show))
            log.keep(f"the knowledge is in {file.name}")
        steps = math.ceil(len(tables["train"]) / recipe.batch_size)
        steps = min(steps, recipe.max_steps or steps)
        with ray_session(address, recipe.resources.workers) as cluster:
            from skillqg.relay import relayed
            from skillqg.training.fitting import fit

            with relayed(log) as relay:
                best, metrics = fit(recipe, tables, steps, output, relay, cluster)
        with draft_for(output / INFO_FILE) as staged:
            shutil.copytree(local_folder(best), staged)
            finish_model(staged, plan, tables["train"])
            # The info file makes the folder a model, so it goes in last.
            for file in sorted(staged.iterdir(), key=lambda file: file.name == INFO_FILE):
                publish(file, output / file.name)
    show(f"saved the best model, that of step {metrics['step']}, to {output}")


def _identity(recipe: Recipe, tables: Mapping[str, pa.Table]) -> dict[str, Any]:
    """All that must be the same for a run to resume. The data may move, but not change."""
    digest = hashlib.blake2b(digest_size=16)
    for table in tables.values():
        for batch in table.to_batches(1024):
            digest.update(json.dumps(batch.to_pydict()).encode())
    settings = recipe.model_dump(mode="json", exclude={"data_dir", "resources", "stored_knowledge"})
    for source in (*settings["train"], *settings["validation"]):
        if source["format"] == "pointers":
            source["path"] = Path(source["path"]).name
    # ZeRO's saved state is divided by worker and stage.
    layout = recipe.resources.model_dump(include={"workers", "zero_stage"})
    return settings | layout | {"data": digest.hexdigest()}


def _with_defaults(identity: dict[str, Any]) -> dict[str, Any]:
    """A stored identity, with the settings that recipes have gained since it was written."""
    settings = {key: value for key, value in identity.items() if key in Recipe.model_fields}
    return identity | Recipe.checked(settings, _RECIPE_FILE).model_dump(mode="json")


@contextmanager
def _claimed(output: Location, identity: dict[str, Any]) -> Iterator[None]:
    """Hold `output` for this run alone. It must be new, or an earlier attempt at the same run."""
    record = output / _RECIPE_FILE
    if not record.exists() and any(each.relative != LOCK_FILE for each in files_under(output)):
        raise SkillQGError(f"{output}: already holds other files; name a new folder with -o")
    with claimed(output):
        log = file_at(output / _LOG_FILE)
        # An attempt that failed before it began to train leaves nothing to protect.
        if record.exists() and log and log.size:
            earlier = _with_defaults(json.loads(record.read_bytes()))
            if changed := [key for key, value in identity.items() if earlier.get(key) != value]:
                raise SkillQGError(
                    f"{output}: holds a run with other {', '.join(changed)}; "
                    "undo the change to resume it, or name a new folder with -o"
                )
        else:
            write_whole(record, f"{json.dumps(identity, indent=2)}\n".encode())
        yield
