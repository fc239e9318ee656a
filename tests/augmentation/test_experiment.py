import json
from collections import Counter

import pytest

from skillqg import Skill
from skillqg.augmentation.mixing import need_by_skill, sample_pairs
from skillqg.datasets.example import Example
from skillqg.datasets.sources import Source
from tests.conftest import ROOT, read_rows
from tests.training.recipes import saved_recipe

SMOKE = ROOT / "jobs" / "smoke"


@pytest.fixture
def experiment(tiny_bases, tiny_model):
    held_out = {"format": "rows", "path": "validation.jsonl"}
    return {
        "kind": "augmentation",
        "data_dir": str(SMOKE),
        "labelled": {"format": "rows", "path": "train.jsonl"},
        "validation": held_out,
        "test": held_out,
        "reader": {
            "base": str(tiny_bases["t5"]),
            "layout": "paper",
            "max_steps": 2,
            "precision": "fp32",
        },
        "pairs": 12,
        "generators": {"all beams": {"model": "default", "passages": 2, "answers_per_passage": 3}},
        "arms": [
            {"name": "half", "share": 0.5},
            {"name": "half + aimed", "share": 0.5, "generator": "all beams", "aim_at": "half"},
        ],
    }


def test_an_experiment_trains_its_arms_reports_and_resumes(skillqg, tmp_path, experiment):
    recipe = saved_recipe(tmp_path / "trial.yaml", experiment)
    error, printed = skillqg("train", recipe)
    assert error is None
    assert "half + aimed − half" in printed.out
    run = tmp_path / "runs" / "trial"
    report = json.loads((run / "report.json").read_bytes())
    assert [system["name"] for system in report["systems"]] == ["half", "half + aimed"]
    assert report["rows"]["all"] == len(read_rows(SMOKE / "validation.jsonl"))
    ((pool,), (pairs,)) = (
        list(map(read_rows, (run / each).iterdir())) for each in ("pools", "pairs")
    )
    assert set(Counter((r["passage"], r["answer"], r["skill"]) for r in pool).values()) == {8}
    assert len(pairs) == 12
    trained = [json.loads(each.read_bytes())["train"] for each in run.glob("readers/*/recipe.json")]
    assert sorted([source["share"] for source in each] for each in trained) == [[0.5], [0.5, 1]]
    error, printed = skillqg("train", recipe)
    assert (error, printed.out.count("already holds"), "generating" in printed.out) == (
        None,
        2,
        False,
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"arms": [{"name": "a", "generator": "al beams"}]}, "did you mean 'all beams'?"),
        ({"arms": [{"name": "a"}, {"name": "a"}]}, "two arms are named 'a'"),
        ({"arms": [{"name": "a", "generator": "all beams", "aim_at": "a"}]}, "an earlier arm"),
        ({"generators": {"all beams": {"model": "nowhere"}}}, "not a bundled model"),
        ({"reader": {"base": "x", "lerning_rate": 1}}, "reader: unknown key 'lerning_rate'"),
        ({"reader": {"base": "x", "seed": 1}}, "leave out seed"),
    ],
)
def test_a_wrong_experiment_fails_before_any_work(skillqg, tmp_path, experiment, changes, message):
    assert message in skillqg("train", saved_recipe(tmp_path / "t.yaml", experiment | changes))[0]
    assert not (tmp_path / "runs").exists()


def test_aiming_favours_weak_skills_as_far_as_the_pool_allows():
    sizes = {Skill.REMEMBER: 100, Skill.ANALYZE: 100, Skill.CREATE: 3}
    pool = [Example(str(n), "Q?", "A", skill) for skill, size in sizes.items() for n in range(size)]
    need = need_by_skill({Skill.REMEMBER: 0.75, Skill.ANALYZE: 0.5, Skill.CREATE: 0.0})
    aimed = Counter(each.skill for each in sample_pairs(pool, 53, 0, need))
    assert aimed == {Skill.REMEMBER: 10, Skill.ANALYZE: 40, Skill.CREATE: 3}
    assert sample_pairs(pool, 9, 0) == sample_pairs(pool, 9, 0) != sample_pairs(pool, 9, 1)
    assert sorted(sample_pairs(pool, 999, 0)) == sorted(pool)


def test_a_smaller_share_of_the_labels_lies_within_a_larger_one():
    half, most = (
        set(Source(format="rows", path="train.jsonl", share=s).read(SMOKE)) for s in (0.5, 0.9)
    )
    assert half
    assert half < most
