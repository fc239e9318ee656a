"""One Serve instance, with two applications: the default one, and one with a key."""

import shutil

import httpx
import pytest
import yaml
from ray import serve

from skillqg.models.folder import KnowledgeSettings, ModelInfo
from skillqg.options import ModelOptions
from skillqg.serving.access import KEY_VARIABLE
from skillqg.serving.application import build
from skillqg.serving.running import Capacity, running
from tests.conftest import ROOT

KEY = "a-key-for-the-tests"
MAX_PENDING = 4
DAM = "The dam burst because nobody had cleared its spillway."
CONFIG = yaml.safe_load((ROOT / "serve" / "config.yaml").read_text(encoding="utf-8"))


@pytest.fixture(scope="package")
def url():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv(KEY_VARIABLE, raising=False)
        with running(ModelOptions(device="cpu"), Capacity(max_replicas=1), "127.0.0.1", 0) as found:
            yield found


@pytest.fixture(scope="package")
def keyed_url(url, tiny_model, tiny_bases, tmp_path_factory):
    """The shipped config's application under a prefix, with a tiny model that reads knowledge."""
    folder = shutil.copytree(tiny_model, tmp_path_factory.mktemp("informed") / "model")
    knowledge = KnowledgeSettings(model=str(tiny_bases["gpt2"]), focuses=1, samples=1)
    tasks = ("propose", "ask", "answer")
    info = ModelInfo(
        kind="generator", base=None, max_passage_tokens=64, tasks=tasks, knowledge=knowledge
    )
    info.save(folder)
    args = CONFIG["applications"][0]["args"] | {"max_pending": MAX_PENDING}
    args["models"] = {"model": str(folder), "beams": 1}
    for name in ("ingress", "skills", "generator", "knowledge"):
        args[name] = args[name] | {"cpus": 0, "max_replicas": 1}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(KEY_VARIABLE, KEY)
        serve.run(build(args), name="keyed", route_prefix="/keyed")
    return f"{url}/keyed"


def client_of(url, **headers):
    return httpx.Client(base_url=url, headers=headers, timeout=120, trust_env=False)


@pytest.fixture
def client(url):
    with client_of(url) as opened:
        yield opened


@pytest.fixture
def keyed(keyed_url):
    with client_of(keyed_url, Authorization=f"Bearer {KEY}") as opened:
        yield opened
