"""Every recipe in jobs/ takes a few steps, on tiny weights and a few rows of each of its formats.

The steps run in this process. `test_on_ray.py` covers the same loop under Ray and DeepSpeed.
"""

import csv
import gzip
import json
import shutil

import pytest
import torch

from skillqg.augmentation.experiment import Setup
from skillqg.engine.hardware import Precision
from skillqg.errors import SkillQGError
from skillqg.models.folder import open_model
from skillqg.training.data import TrainingData
from skillqg.training.informing import gather_knowledge
from skillqg.training.learner import Learner
from skillqg.training.plan import make_plan
from skillqg.training.recipe import checked_recipe, read_yaml
from tests.conftest import ROOT, read_rows, write_rows
from tests.datasets.test_pointers import pointers
from tests.discourse.test_treebanks import pdtb3
from tests.knowledge.test_knowledge import assertion

JOBS = ROOT / "jobs"
ROWS = read_rows(JOBS / "smoke" / "validation.jsonl")[:3]


def write_csv(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def made(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    shutil.copytree(JOBS / "smoke", folder, dirs_exist_ok=True)
    tales = folder / "fairytaleqa" / "data-by-train-split"
    for split in ("train", "val"):
        sections = [(n, row["passage"]) for n, row in enumerate(ROWS)]
        write_csv(
            made(tales / "section-stories" / split / "a-story.csv"),
            [("section", "text"), *sections],
        )
        header = ("cor_section", "attribute1", "question", "answer1", "answer4")
        asked = [(n, "feeling", row["question"], row["answer"], "") for n, row in enumerate(ROWS)]
        write_csv(made(tales / "questions" / split / "a-questions.csv"), [header, *asked])
    paragraphs = [
        {
            "context": r["passage"],
            "qas": [{"question": r["question"], "answers": [{"text": r["answer"]}]}],
        }
        for r in ROWS
    ]
    for name in ("train/du-test-v1.1", "train/new_wiki_v1.0", "dev/dev-v2.0-first-half"):
        made(folder / "squad" / f"{name}.json").write_text(
            json.dumps({"data": [{"paragraphs": paragraphs}]})
        )
    write_csv(
        made(folder / "ratings" / "lmqg" / "final_result.csv"), [["paragraph_raw"], ["Rated."]]
    )
    eli5 = {"question": "Why is ice slippery?", "answer_paragraph": "Its surface melts."}
    write_rows(made(folder / "eli5" / "lfqa_discourse" / "validity_annotation.jsonl"), [eli5])
    pdtb3(folder / "discourse" / "gum")
    made(folder / "corpus" / "onestopenglish" / "Adv-Txt" / "a.txt").write_text(
        "The dam burst because it rained."
    )
    pointers(folder)
    edges = assertion("HasProperty", ROWS[0]["answer"].split()[-1].lower(), "quite_remarkable")
    (folder / "conceptnet-assertions-5.7.0.csv.gz").write_bytes(gzip.compress(edges.encode()))
    return folder


def recipes_in(path, data_dir):
    values = read_yaml(path)
    if values.get("kind") != "augmentation":
        return [checked_recipe(values, path, data_dir, None, None)]
    setup = Setup(values, path, data_dir, None, None)
    return [setup.reader_recipe(setup.experiment.arms[0]), setup.generator_recipe("fair")]


def shrunk(recipe, tiny_bases):
    generator = "t5" if "t5" in str(recipe.base) else "bart"
    family = {"generator": generator, "verifier": "roberta"}.get(recipe.kind, "distilbert")
    changes = {"base": str(tiny_bases[family]), "start_from": None}
    if recipe.lora:
        changes["lora"] = recipe.lora.model_copy(update={"first_encoder_layer": 0})
    if recipe.knowledge:
        changes["knowledge"] = recipe.knowledge.model_copy(
            update={"model": str(tiny_bases["gpt2"]), "focuses": 1, "samples": 1}
        )
    own = {"path": str(recipe.data_dir / "pointers.jsonl")}
    for split in ("train", "validation"):
        changes[split] = [
            each.model_copy(
                update={"share": 1, "epochs": 1} | (own if each.format == "pointers" else {})
            )
            for each in getattr(recipe, split)
        ]
    return recipe.model_copy(update=changes)


@pytest.mark.parametrize(
    "path", sorted(JOBS.rglob("*.yaml")), ids=lambda p: str(p.relative_to(JOBS))
)
def test_a_shipped_recipe_learns_and_saves_a_model(path, data_dir, tiny_bases, tmp_path):
    for number, shipped in enumerate(recipes_in(path, data_dir)):
        recipe, folder = shrunk(shipped, tiny_bases), tmp_path / str(number)
        plan = make_plan(recipe)
        data = TrainingData(plan)
        knowledge = (
            [gather_knowledge(data.examples, recipe, tmp_path / "k.parquet", None, str)]
            if recipe.knowledge
            else []
        )
        rows = data.tables(*knowledge)["train"].to_pylist()[:4]
        torch.manual_seed(0)
        learner, losses = Learner(plan, Precision.FP32).eval(), []
        optimizer = torch.optim.AdamW([p for p in learner.parameters() if p.requires_grad], 1e-3)
        for _ in range(3):
            optimizer.zero_grad()
            losses.append(learner(rows))
            losses[-1].backward()
            optimizer.step()
        assert losses[2] < losses[0]
        learner.save(folder)
        assert open_model(folder, recipe.kind).info.knowledge == recipe.knowledge


def test_a_recipe_extends_only_another_in_its_folder(tmp_path):
    (tmp_path / "a.yaml").write_text("{extends: b.yaml, seed: 1}")
    (tmp_path / "b.yaml").write_text("{seed: 2, dropout: 0.1}")
    assert read_yaml(tmp_path / "a.yaml") == {"seed": 1, "dropout": 0.1}
    for other in ("a.yaml", "../b.yaml"):
        (tmp_path / "b.yaml").write_text(f"extends: {other}")
        with pytest.raises(SkillQGError, match="another recipe in the same folder"):
            read_yaml(tmp_path / "a.yaml")
