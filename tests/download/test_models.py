import inspect
import json
import shutil

import pytest
import spacy
import torch
import transformers
from huggingface_hub import constants

from skillqg.download import hub, store
from skillqg.errors import SkillQGError
from skillqg.evaluation import learned
from skillqg.knowledge.conceptnet import EMBEDDER
from skillqg.models import parser
from skillqg.models.folder import BUNDLED, KnowledgeSettings, ModelInfo
from skillqg.models.pretrained import load_config, load_tokenizer, load_weights
from tests.conftest import BASES, STORY
from tests.download.conftest import tree

BART = BASES["bart"]
DEFAULT_FAMILIES = ("bart", "distilbert", "roberta")
UNNEEDED = dict.fromkeys(["pytorch_model.bin", "tf_model.h5", "vocab.json", "README.md"], b"x")
STAND_IN = dict.fromkeys(["config.json", "tokenizer.json", "model.safetensors"], b"{}")


def offer(server, name, files):
    server.files |= {f"/{name}/resolve/main/{file}": content for file, content in files.items()}


def fetched(server):
    paths = [path for method, path in server.requests if method == "GET" and "/resolve/" in path]
    return [tuple(path[1:].split("/resolve/main/")) for path in paths]


@pytest.fixture(autouse=True)
def machine(server, tiny_bases, monkeypatch, tmp_path):
    """Empty caches but for a blank spaCy pipeline, and a local hub with the default models."""
    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache" / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(parser, "_URL", f"{server.url}/parser.conda")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv(store.STORE_VARIABLE, raising=False)
    monkeypatch.delenv(parser.MODEL_VARIABLE, raising=False)
    (tmp_path / "cache" / "skillqg").mkdir(parents=True)
    spacy.blank("xx").to_disk(tmp_path / "cache" / "skillqg" / parser.RELEASE)
    for family in DEFAULT_FAMILIES:
        offer(server, BASES[family], tree(tiny_bases[family]) | UNNEEDED)


def assert_loads_as(name, folder):
    ours, theirs = load_weights(name, "generator"), load_weights(str(folder), "generator")
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
    assert load_tokenizer(name).encode(STORY) == load_tokenizer(str(folder)).encode(STORY)


@pytest.mark.parametrize("is_mirror", [False, True])
def test_only_needed_files_are_fetched_and_nothing_is_asked_afterwards(
    server, skillqg, tiny_bases, is_mirror
):
    server.is_mirror = is_mirror
    assert skillqg("download")[0] is None
    needed = [(BASES[f], file) for f in DEFAULT_FAMILIES for file in tree(tiny_bases[f])]
    assert sorted(fetched(server)) == sorted(needed)
    server.requests.clear()
    assert skillqg("download")[0] is None
    assert_loads_as(BART, tiny_bases["bart"])
    assert not server.requests


def test_a_machine_with_a_store_needs_no_cache_and_no_network(
    server, skillqg, tiny_bases, monkeypatch, tmp_path
):
    error, printed = skillqg("download", "-o", "models")
    assert error is None
    assert f"SKILLQG_MODELS={tmp_path / 'models'}" in printed.out
    shutil.rmtree(tmp_path / "cache")
    server.requests.clear()
    assert skillqg("download", "-o", "models")[0] is None
    monkeypatch.setenv(store.STORE_VARIABLE, str(tmp_path / "models"))
    assert_loads_as(BART, tiny_bases["bart"])
    assert spacy.load(parser.locate_parser()).lang == "xx"
    with pytest.raises(SkillQGError, match=r"run: skillqg download --model owner/other -o /"):
        load_tokenizer("owner/other")
    assert not server.requests


def test_a_store_on_s3_is_filled_once_and_loaded_from(
    server, skillqg, prefix, tiny_bases, monkeypatch, tmp_path
):
    assert "access denied" in skillqg("download", "-o", "s3://denied/models")[0]
    assert not server.requests
    assert skillqg("download", "-o", prefix)[0] is None
    shutil.rmtree(tmp_path / "cache")
    server.requests.clear()
    assert skillqg("download", "-o", prefix)[0] is None
    monkeypatch.setenv(store.STORE_VARIABLE, str(prefix))
    assert_loads_as(BART, tiny_bases["bart"])
    assert spacy.load(parser.locate_parser()).lang == "xx"
    assert not server.requests


@pytest.mark.parametrize("file", ["model.safetensors", store.SIZES_FILE])
def test_a_stored_model_that_was_cut_short_is_refused_then_mended(
    skillqg, monkeypatch, tmp_path, file
):
    skillqg("download", "-o", "models")
    whole = tree(tmp_path / "models")
    (tmp_path / "models" / "facebook--bart-base" / file).write_bytes(b"{")
    monkeypatch.setenv(store.STORE_VARIABLE, str(tmp_path / "models"))
    with pytest.raises(SkillQGError, match="missing or incomplete in SKILLQG_MODELS"):
        load_config(BART, "generator")
    assert skillqg("download", "-o", "models")[0] is None
    assert tree(tmp_path / "models") == whole
    assert load_config(BART, "generator").model_type == "bart"


def test_a_refused_file_is_not_taken_for_one_that_does_not_exist(server, skillqg, tmp_path):
    server.statuses[f"/{BART}/resolve/main/tokenizer_config.json"] = 403
    assert f"{BART}: cannot download this model" in skillqg("download", "-o", "models")[0]
    assert not tree(tmp_path / "models")
    server.statuses.clear()
    assert skillqg("download", "-o", "models")[0] is None
    assert (tmp_path / "models" / "facebook--bart-base" / "tokenizer_config.json").exists()


def test_sharded_weights_and_a_tokenizer_in_the_old_format_are_fetched(
    server, tiny_bases, tmp_path
):
    weights = transformers.AutoModel.from_pretrained(tiny_bases["distilbert"])
    weights.save_pretrained(tmp_path / "old", max_shard_size="50KB")
    files = tree(tmp_path / "old") | {"vocab.txt": b"[UNK]\n"}
    assert "model.safetensors.index.json" in files
    offer(server, "owner/old", files)
    assert {name: path.read_bytes() for name, path in hub.fetch_model("owner/old").items()} == files


def test_a_model_brings_its_base_and_its_source_of_knowledge(server, skillqg, tmp_path):
    knowledge = {
        "sampled": KnowledgeSettings(model="owner/teller"),
        "matched": KnowledgeSettings(conceptnet=tmp_path),
    }
    for (name, settings), base in zip(
        knowledge.items(), ["owner/base", str(tmp_path)], strict=True
    ):
        (tmp_path / name).mkdir()
        info = ModelInfo(kind="generator", base=base, max_passage_tokens=64, knowledge=settings)
        info.save(tmp_path / name)
    others = {"owner/base", "owner/teller", EMBEDDER, "owner/plain"}
    for name in others:
        offer(server, name, STAND_IN)
    assert (
        skillqg("download", "--model=sampled", "--model=matched", "--model=owner/plain")[0] is None
    )
    assert {name for name, _ in fetched(server)} == others | {BASES[f] for f in DEFAULT_FAMILIES}


def test_all_covers_every_model_that_a_command_loads_by_default(server, skillqg):
    metrics = (learned.bert_score, learned.ctc, learned.bart_score)
    names = {inspect.signature(metric).parameters["model"].default for metric in metrics}
    infos = BUNDLED.glob("*/skillqg.json")
    names |= {EMBEDDER, BASES["gpt2"], *(json.loads(info.read_text())["base"] for info in infos)}
    for name in names:
        offer(server, name, STAND_IN)
    assert skillqg("download", "--all")[0] is None
    assert {name for name, _ in fetched(server)} == names


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("papr", "papr: not a bundled model, a model folder or a Hugging Face model"),
        ("runs/no/such", "runs/no/such: not a bundled model"),
        ("cache", "cache: not a model folder with a sound skillqg.json"),
        ("owner/empty", "owner/empty: it has no whole set of PyTorch weights"),
    ],
)
def test_a_wrong_name_is_refused_before_the_large_downloads(server, skillqg, name, message):
    offer(server, "owner/empty", {"config.json": b"{}"})
    assert message in skillqg("download", "--model", name)[0]
    assert BART not in dict(fetched(server))


def test_a_parser_that_cannot_be_fetched_is_named_and_leaves_nothing(server, skillqg, tmp_path):
    shutil.rmtree(tmp_path / "cache" / "skillqg")
    server.files["/parser.conda"] = b"package"
    server.cut.add("/parser.conda")
    assert "cannot download spaCy's English model" in skillqg("download", "-o", "models")[0]
    assert not store.holds(tmp_path / "models", parser.RELEASE)
