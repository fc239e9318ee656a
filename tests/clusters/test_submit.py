"""Jobs on a local cluster of several nodes, from S3 to S3."""

import io
import json
import shutil
import signal
import time
from contextlib import suppress
from importlib.metadata import distributions, version
from zipfile import ZipFile

import psutil
import pyarrow.parquet as pq
import pytest
import yaml
from ray._private.runtime_env.packaging import create_package

from skillqg import QuestionGenerator
from skillqg.clusters.submitting import Submission
from skillqg.models.folder import open_model
from skillqg.storage.locations import files_under
from tests.conftest import ROOT, write_rows
from tests.processes import Command
from tests.s3 import KEY, SECRET, free_ports
from tests.training.recipes import tiny_recipe

ROWS = [
    {"n": n, "passage": f"Mara sailed {n} miles.", "answer": "Mara", "skill": "remember"}
    for n in range(120)
]


class Cluster:
    def __init__(self, **environment):
        self.url = f"http://127.0.0.1:{(port := free_ports(1)[0])}"
        self.command = Command("cluster", "--port", port, "--idle-seconds", 5, **environment)
        assert "is running" in self.command.process.stdout.readline()

    def processes(self, *marks):
        """Its own, with all of `marks` in their command lines."""
        found = []
        for process in self.command.process.children(recursive=True):
            with suppress(psutil.Error):
                self.command.descendants.add(process)
                if all(mark in " ".join(process.cmdline()) for mark in marks):
                    found.append(process)
        return found

    def worker_nodes(self):
        return self.processes("raylet/raylet", "CPU,1")

    def submit(self, *arguments, cwd=None, **environment):
        return Command("submit", "--address", self.url, "--", *arguments, cwd=cwd, **environment)

    def stop(self):
        self.processes()
        self.command.process.send_signal(signal.SIGINT)
        status, output = self.command.finish()
        left = self.command.running()
        self.command.kill()
        assert (status, left) == (0, []), output


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.3)
    return found


def shards(run):
    return [each.relative for each in files_under(run) if each.relative.endswith(".parquet")]


def records(run):
    tables = (pq.read_table(io.BytesIO((run / name).read_bytes())) for name in shards(run))
    return [row for table in tables for row in table.to_pylist()]


@pytest.fixture(scope="module")
def cluster(s3_server):
    started = Cluster()
    yield started
    started.stop()


def test_a_job_survives_a_node_an_outage_and_its_driver(
    cluster, s3_server, prefix, tiny_model, tmp_path
):
    for file in tiny_model.iterdir():
        (prefix / f"model/{file.name}").upload(file)
    (prefix / "rows.jsonl").upload(write_rows(tmp_path / "rows.jsonl", ROWS))
    run = prefix / "run"
    command = (
        "ask",
        prefix / "rows.jsonl",
        "-o",
        run,
        "--model",
        prefix / "model",
        "--beams",
        1,
        "--shard-size",
        1,
    )

    def more_shards():
        had = len(shards(run))
        wait_for(lambda: len(shards(run)) > had + 1 or first.process.poll() is not None)
        assert first.process.poll() is None, first.finish()

    assert not cluster.worker_nodes()
    first = cluster.submit(*command, "--workers", 2)
    more_shards()
    wait_for(lambda: len(cluster.worker_nodes()) == 2)
    node = cluster.worker_nodes()[0]
    for process in [node, *node.children(recursive=True)]:
        process.kill()
    more_shards()
    s3_server.door.shut()
    time.sleep(3)
    s3_server.door.open()
    more_shards()
    for driver in cluster.processes("-m skillqg.clusters.entry"):
        driver.kill()
    status, log = first.finish()
    assert status == 128 + signal.SIGKILL, log
    assert len(shards(run)) < len(ROWS)

    status, output = cluster.submit(*command).finish()
    assert status == 0, output
    assert "which already had" in output
    assert KEY not in log + output and SECRET not in log + output
    assert records(run) == QuestionGenerator(tiny_model, beams=1).ask_rows(ROWS)
    assert json.loads((run / "_manifest.json").read_bytes())["counts"]["processed"] == len(ROWS)
    wait_for(lambda: not cluster.worker_nodes())


@pytest.mark.slow
def test_a_detached_job_trains_on_two_nodes(cluster, prefix, tiny_model, tmp_path):
    for file in tiny_model.iterdir():
        (prefix / f"earlier/{file.name}").upload(file)
    data = shutil.copytree(ROOT / "jobs" / "smoke", tmp_path / "data")
    values = tiny_recipe(
        start_from=str(prefix / "earlier"),
        tasks={"propose": 1, "ask": 1},
        lora=None,
        max_passage_tokens=32,
        max_steps=2,
        resources={"workers": 2},
    )
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump(values, sort_keys=False))
    command = ("train", "./recipe.yaml", "--data-dir", data.name, "-o", prefix / "model")
    submitting = Command(
        "submit", "--address", cluster.url, "--detach", "--", *command, cwd=tmp_path
    )
    status, output = submitting.finish()
    assert status == 0, output
    assert not (prefix / "model/skillqg.json").exists()
    wait_for(lambda: not cluster.processes("-m skillqg.clusters.entry"))
    assert b"on 2 cpu worker(s)" in (prefix / "model/training.log").read_bytes()
    assert open_model(str(prefix / "model"), "generator").info.tasks == ("propose", "ask")


def test_a_path_that_the_nodes_cannot_see_and_a_wrong_token_are_refused(cluster, tmp_path):
    status, output = cluster.submit("generate", "/no/such/book.txt").finish()
    assert status == 1
    assert "/no/such/book.txt: the cluster's nodes cannot see this path" in output
    status, output = cluster.submit("generate", "s3://open/a.txt", RAY_AUTH_TOKEN="wrong").finish()
    assert (status, "wants its token" in output) == (1, True), output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("generate missing.txt", "missing.txt: no such file"),
        ("generate -", "no standard input"),
        ("generat s3://a/b", "did you mean 'generate'"),
        ("generate s3://a/b --model mine", "mine: no such file"),
        ("generate s3://a/b", "127.0.0.1"),
    ],
)
def test_a_mistake_costs_no_job(skillqg, arguments, message):
    nowhere = f"http://127.0.0.1:{free_ports(1)[0]}"
    assert message in skillqg("submit", "--address", nowhere, "--", *arguments.split())[0]


def test_a_recipe_takes_its_own_files_along_and_nothing_else(tmp_path):
    with Submission(["train"]) as submission:
        submission.add_recipe(str(ROOT / "jobs" / "smoke.yaml"), with_data=True)
        submission.require_output(tmp_path / "new" / "model")
        submission.require_output(tmp_path / "model")
        folder = submission.pack() / "recipe"
        files = sorted(str(each.relative_to(folder)) for each in folder.rglob("*.*"))
        assert files == ["smoke.yaml", "smoke/train.jsonl", "smoke/validation.jsonl"]
        assert yaml.safe_load((folder / "smoke.yaml").read_bytes())["data_dir"] == "smoke"
        (shipped,) = distributions(path=[str(folder.parent)])
        assert (shipped.name, shipped.version) == ("skillqg", version("skillqg"))
        assert set(submission.required) == {str(tmp_path / "new"), *map(str, tmp_path.iterdir())}
    assert not list(tmp_path.iterdir())


def test_data_that_git_ignores_is_still_uploaded(tmp_path):
    (data := tmp_path / "stories").mkdir()
    (data / ".gitignore").write_text("*.csv\n")
    (data / "train.csv").touch()
    (recipe := tmp_path / "recipe.yaml").write_text("train: [{path: stories}]")
    with Submission([]) as submission:
        submission.add_recipe(str(recipe), with_data=True)
        create_package(str(submission.folder), tmp_path / "sent.zip", include_gitignore=True)
    with ZipFile(tmp_path / "sent.zip") as sent:
        assert "recipe/stories/train.csv" in sent.namelist()
