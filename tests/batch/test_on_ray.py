import os
import signal
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address
from pathlib import Path

import pytest
import ray
import torch
from skillqg.batch.sharding import shards

from skillqg import QuestionGenerator
from skillqg.batch import on_ray
from skillqg.batch.jobs import Job
from skillqg.batch.on_ray import run_on_ray
from skillqg.batch.row_jobs import AskJob
from skillqg.corpus.rows import TableRow
from skillqg.errors import SkillQGError
from skillqg.models.folder import ModelInfo
from skillqg.options import ModelOptions
from skillqg.ray_runtime import ray_session
from skillqg.tally import Tally
from tests.conftest import ROOT, read_rows, write_rows
from tests.processes import Command

ROWS = [
    {"n": n, "passage": f"Mara sailed {n} miles.", "answer": "Mara", "skill": "remember"}
    for n in range(40)
]


@pytest.fixture
def proxy():
    """Catches the HTTP requests that would otherwise leave this machine."""
    requests = []

    class Recorder(BaseHTTPRequestHandler):
        def parse_request(self):
            requests.append(self.raw_requestline)
            return False

    with ThreadingHTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever).start()
        url = f"http://127.0.0.1:{server.server_port}"
        yield {"http_proxy": url, "https_proxy": url, "no_proxy": "127.0.0.1,localhost"}, requests
        server.shutdown()


def is_loopback(text):
    address = ip_address(text)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def test_a_private_ray_gives_the_local_result_and_leaves_no_trace(tmp_path, tiny_model, proxy):
    variables, requests = proxy
    home, long_temp = tmp_path / "home", tmp_path / ("t" * 120)
    home.mkdir()
    long_temp.mkdir()
    write_rows(tmp_path / "rows.jsonl", ROWS)
    model = os.path.relpath(tiny_model, tmp_path)
    command = Command(
        *("ask", "rows.jsonl", "-o", "out.jsonl", "--model", model, "--workers", 2, "--beams", 1),
        cwd=tmp_path,
        HOME=str(home),
        TMPDIR=str(long_temp),
        **variables,
    )
    status, output = command.finish()
    assert status == 0, output
    assert read_rows(tmp_path / "out.jsonl") == QuestionGenerator(tiny_model, beams=1).ask_rows(
        ROWS
    )
    assert len(command.descendants) > 4
    assert not command.running()
    assert not requests
    assert all(map(is_loopback, command.addresses)), command.addresses
    assert not (home / "ray_bootstrap_config.yaml").exists()


def test_a_terminated_run_leaves_no_process_or_file(tmp_path, tiny_model):
    write_rows(tmp_path / "rows.jsonl", ROWS * 500)
    command = Command(
        "ask", "rows.jsonl", "-o", "out.jsonl", "--model", tiny_model, "--workers", 1, cwd=tmp_path
    )
    command.watch(until=lambda: command.running("MapWorker"))
    command.process.send_signal(signal.SIGTERM)
    status, _ = command.finish()
    assert status != 0
    assert not command.running()
    assert [path.name for path in tmp_path.iterdir()] == ["rows.jsonl"]


class Dying(Job):
    """Kills its worker: once for each shard that holds a path, and always for one that holds None."""

    shard_size = 2

    def load(self, pipeline):
        pass

    def run(self, pipeline, shard):
        for item in shard:
            if item is None or (isinstance(item, Path) and not item.exists()):
                (item or Path(os.devnull)).touch()
                os._exit(1)
        return list(shard), Tally(processed=len(shard))


class Slow(Dying):
    def run(self, pipeline, shard):
        time.sleep(1)
        return [os.getpid()], Tally()


class TestOnOneCluster:
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def cluster(cls):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PYTHONPATH", str(ROOT))
            with ray_session(min_cpus=2):
                yield

    def test_a_dead_worker_loses_nothing(self, tmp_path):
        items = [0, 1, 2, tmp_path / "died", 4, 5, 6]
        outcomes = run_on_ray(Dying(), ModelOptions(), items, workers=2)
        assert [item for results, _ in outcomes for item in results] == items
        assert (tmp_path / "died").exists()

    def test_the_pool_grows_while_work_waits(self, monkeypatch):
        monkeypatch.setattr(on_ray, "_workers_that_fit", lambda *_: 1)
        workers = set()
        with closing(run_on_ray(Slow(), ModelOptions(), range(200), workers=2)) as outcomes:
            for results, _ in outcomes:
                workers.update(results)
                if len(workers) == 2:
                    break
        assert len(workers) == 2

    def test_a_shard_that_always_kills_ends_the_run(self):
        with pytest.raises(SkillQGError, match="a worker failed"):
            list(run_on_ray(Dying(), ModelOptions(), [None], workers=1))

    def test_a_model_that_workers_cannot_see_is_named(self, tmp_path):
        # The driver reads only this file, so it is a worker that misses the weights.
        ModelInfo(kind="generator", base=None, max_passage_tokens=64, tasks=("ask",)).save(tmp_path)
        request = AskJob().request(TableRow("row", 1, ROWS[0]))
        with pytest.raises(
            SkillQGError, match=f"a worker failed: {tmp_path}: cannot load this model"
        ):
            list(run_on_ray(AskJob(), ModelOptions(model=str(tmp_path)), [request], workers=1))

    def test_a_command_joins_a_cluster_by_address(self, tmp_path, tiny_model):
        rows = write_rows(tmp_path / "rows.jsonl", ROWS[:3])
        address = ray.get_runtime_context().gcs_address
        status, output = Command(
            "ask", rows, "-o", tmp_path / "out.jsonl", "--model", tiny_model, "--address", address
        ).finish()
        assert status == 0, output
        assert [row["n"] for row in read_rows(tmp_path / "out.jsonl")] == [0, 1, 2]


def test_more_gpus_than_the_machine_has_are_refused():
    with pytest.raises(SkillQGError, match=r"GPU\(s\) are needed, but this machine has"):
        list(
            run_on_ray(
                AskJob(), ModelOptions(device="cuda"), [None], workers=1 + torch.cuda.device_count()
            )
        )


@pytest.mark.parametrize(("count", "sizes"), [(0, []), (1, [1]), (6, [3, 3]), (40, [10] * 4)])
def test_shards_are_even(count, sizes):
    assert [len(shard) for shard in shards(range(count), 16, 2, gpu=False)] == sizes
