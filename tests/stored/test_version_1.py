"""A run and a model folder as 0.3.0 stored them. Never regenerate these files.

The review database's is in `tests/review`.
"""

import shutil
from pathlib import Path

import torch

from skillqg.batch.run_folder import RunFolder
from skillqg.models.folder import open_model
from skillqg.models.pretrained import load_merged, load_weights
from skillqg.models.vocabulary import stored_shortlist
from tests.conftest import ROOT, STORY, read_rows

STORED = Path(__file__).parent / "version-1"


def test_the_run_opens_whole(skillqg, tmp_path):
    run = shutil.copytree(STORED / "run", tmp_path / "run")
    with RunFolder(run) as folder:
        assert folder.earlier().finished
        assert folder.counts_of_done().kept == {"remember": 1, "analyze": 1}
    assert skillqg("export", "run", "--format", "jsonl", "-o", "out.jsonl")[0] is None
    rows = read_rows(tmp_path / "out.jsonl")
    assert {(row["passage"], row["doc_id"]) for row in rows} == {(STORY, "lighthouse.txt")}
    assert sorted(row["skill"] for row in rows) == ["analyze", "remember"]


def test_the_run_is_not_mixed_with_pairs_that_were_scored_otherwise(skillqg, tmp_path):
    shutil.copytree(STORED / "run", tmp_path / "run")
    error, _ = skillqg("generate", ROOT / "examples" / "lighthouse.txt", "-o", "run")
    assert "begun by skillqg 0.3.0, which had no verifier" in error


def test_the_model_folder_opens_whole():
    folder = open_model(STORED / "model", "generator")
    assert folder.info.tasks == ("propose", "ask", "answer")
    assert folder.digest() == "ed2fcc9d2200f90126d8"
    assert stored_shortlist(folder.path) == set(range(4, 40))
    base = load_weights(folder.weights, "generator").state_dict()
    merged = load_merged(folder).state_dict()
    changed = [name for name in base if not torch.equal(base[name], merged[name])]
    assert changed == ["model.decoder.layers.5.fc2.weight"]
