import json
import sys
from pathlib import Path

import pytest
import torch
import transformers
from hypothesis import settings

from skillqg import QuestionGenerator
from skillqg.cli import runs, scoring
from skillqg.cli.main import main
from skillqg.models.folder import ModelInfo
from skillqg.models.tokenizer import Tokenizer
from tests.tiny import loader_of, tiny_config

pytest_plugins = ["tests.s3"]

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent
STORY = (ROOT / "examples" / "lighthouse.txt").read_text(encoding="utf-8").strip()
BASES = {
    "bart": "facebook/bart-base",
    "t5": "google-t5/t5-small",
    "distilbert": "distilbert/distilbert-base-uncased",
    "roberta": "deepset/tinyroberta-squad2",
    "gpt2": "openai-community/gpt2",
}


def pytest_configure(config):
    # Two test processes share the cores, and torch's idle threads would spin on them.
    if hasattr(config, "workerinput"):
        torch.set_num_threads(1)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a Ray, a server or a browser stay in one process.

    The longest start first, so that both processes finish together.
    """
    items.sort(
        key=lambda item: item.path.parent.name not in ("augmentation", "clusters", "training")
    )
    for item in items:
        together = item.path.parent if item.path.parent.name == "serving" else item.path
        item.add_marker(pytest.mark.xdist_group(str(together.relative_to(ROOT))))


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def read_rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


@pytest.fixture(scope="session")
def tiny_bases(tmp_path_factory):
    """A folder of tiny random weights, with the real tokenizer, for each family."""
    folders = {}
    for family, name in BASES.items():
        torch.manual_seed(0)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        settings = {"decoder_start_token_id": 0} if family == "t5" else {}
        config = tiny_config(family, len(tokenizer), **settings)
        kind = loader_of(family)
        folders[family] = tmp_path_factory.mktemp(family)
        kind.from_config(config).save_pretrained(folders[family])
        tokenizer.save_pretrained(folders[family])
    return folders


@pytest.fixture(scope="session")
def tiny_model(tiny_bases, tmp_path_factory):
    """A model folder that runs quickly and writes nonsense."""
    folder = tmp_path_factory.mktemp("tiny-model")
    for file in tiny_bases["bart"].iterdir():
        (folder / file.name).write_bytes(file.read_bytes())
    (folder / "shortlist.json").write_text(json.dumps(list(range(4, 100))))
    tasks = ("propose", "ask", "answer")
    ModelInfo(kind="generator", base=None, max_passage_tokens=64, tasks=tasks).save(folder)
    return folder


@pytest.fixture(scope="session")
def tokenizer():
    return Tokenizer(BASES["bart"])


@pytest.fixture(scope="session")
def bundled():
    return QuestionGenerator()


@pytest.fixture(scope="session")
def public_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not beside this checkout")
    return folder


@pytest.fixture
def skillqg(monkeypatch, capsys, tmp_path):
    """Runs the command in a scratch folder. Returns its error line or None, and what it printed."""
    monkeypatch.chdir(tmp_path)
    # These two would outlast the command in this process.
    monkeypatch.setattr("signal.signal", lambda *_: None)
    for module in (runs, scoring):
        monkeypatch.setattr(module, "keep_freed_memory", lambda: None)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["skillqg", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code or None, capsys.readouterr()

    return run
