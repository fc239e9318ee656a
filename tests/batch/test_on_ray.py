import os
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address

import pytest
import ray
import torch

from skillqg import QuestionGenerator
from skillqg.batch import on_ray, reading
from skillqg.batch.jobs import Job, WhyJob
from skillqg.batch.placement import Placement, Where, run_job, usual_shard_size
from skillqg.batch.row_jobs import AskJob
from skillqg.batch.runs import Run
from skillqg.batch.sources import CorpusSource
from skillqg.cli.display import progress_bar
from skillqg.corpus.rows import TableRow
from skillqg.errors import SkillQGError
from skillqg.models.folder import ModelInfo
from skillqg.options import ModelOptions
from skillqg.ray_runtime import Cluster, ray_session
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
    assert "logging.cc" not in output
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
    """None kills its worker, and "raise" is an ordinary fault."""

    shard_size = 3

    def run(self, pipeline, shard):
        for item in shard:
            if item is None:
                os._exit(1)
            if item == "raise":
                raise ValueError("a bad item")
        return list(shard), Tally(processed=len(shard))


class TestOnOneCluster:
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def cluster(cls):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PYTHONPATH", str(ROOT))
            with ray_session(min_cpus=2):
                yield

    def test_items_that_kill_or_crash_are_set_aside_and_nothing_else_is_lost(
        self, tmp_path, monkeypatch
    ):
        monkeypatch.setattr(on_ray, "_SHARDS_A_DATA_SET", 3)
        # A restart outlasts this, as a slow shard would outlast Ray's default.
        context = ray.data.DataContext.get_current()
        monkeypatch.setattr(context, "execution_no_progress_timeout_s", 0.1)
        items = [0, 1, 2, 3, None, 5, 6, "raise", 8, 9, 10, 11]
        results, total = [], Tally()
        for found, tally in run_job(Dying(), ModelOptions(), items, workers=2):
            results += found
            total.add(tally)
        assert results == [0, 1, 2, 3, 5, 6, 8, 9, 10, 11]
        assert total.problems == [
            "None: set aside, since it kills its worker",
            "'raise': set aside after ValueError: a bad item",
        ]

    def test_workers_that_fail_on_everything_end_the_run(self):
        with pytest.raises(SkillQGError, match=r"the workers fail on everything .*a bad item"):
            list(run_job(Dying(), ModelOptions(), ["raise"] * 12, workers=1))

    def test_one_large_file_is_read_by_workers_as_in_process(self, tmp_path, monkeypatch):
        monkeypatch.setattr(reading, "_PART_BYTES", 2000)
        rows = [{"text": f"The dam number {n % 50} burst."} for n in range(60)]
        (tmp_path / "b.txt").write_text("Refunds take five days.")
        source = CorpusSource(
            [write_rows(tmp_path / "a.jsonl", rows), tmp_path / "b.txt"], None, None, False
        )
        found = []
        for workers in (0, 1):
            with Placement(Where(workers)) as placement:
                run = Run("why", WhyJob(), source, ModelOptions(), placement, progress_bar)
                found.append((list(run.read().shards(100)), run.tally))
                assert ("_cluster" in vars(placement)) == bool(workers)
        assert found[0] == found[1]
        assert len(found[0][0][0]) == 51

    def test_a_model_that_workers_cannot_see_is_named(self, tmp_path):
        # The driver reads only this file, so it is a worker that misses the weights.
        ModelInfo(kind="generator", base=None, max_passage_tokens=64, tasks=("ask",)).save(tmp_path)
        request = AskJob().request(TableRow("row", 1, ROWS[0]))
        with pytest.raises(
            SkillQGError, match=f"a worker failed: {tmp_path}: cannot load this model"
        ):
            list(run_job(AskJob(), ModelOptions(model=str(tmp_path)), [request], workers=1))

    @pytest.mark.skipif(torch.cuda.is_available(), reason="this cluster has a GPU")
    def test_a_gpu_that_will_never_come_is_not_waited_for(self, monkeypatch):
        monkeypatch.setattr("skillqg.ray_runtime.AUTOSCALER_SECONDS", 1)
        with (
            Placement(Where(None, "auto")) as placement,
            pytest.raises(SkillQGError, match="a GPU is needed, but the cluster has none"),
        ):
            placement.settle(AskJob(), ModelOptions(device="cuda"))


def test_workers_fit_by_fractions_of_a_gpu_and_by_memory(monkeypatch):
    nodes = [
        {"CPU": 8, "GPU": 1, "memory": 32 << 30},
        {"CPU": 8, "GPU": 1, "memory": 5 << 30},
        {"CPU": 4, "memory": 32 << 30},
    ]
    monkeypatch.setattr(
        ray, "nodes", lambda: [{"Alive": True, "Resources": each} for each in nodes]
    )
    assert on_ray.Pool.sized(Cluster(False, 20, 2), None, 0.25, models=1).planned() == 4 + 2


def test_no_worker_is_planned_on_parts_of_two_gpus(monkeypatch):
    node = {"CPU": 8, "GPU": 2, "memory": 32 << 30}
    monkeypatch.setattr(ray, "nodes", lambda: [{"Alive": True, "Resources": node}])
    assert on_ray.Pool.sized(Cluster(True, 8, 2), None, 0.4, models=1).planned() == 4
    with pytest.raises(SkillQGError, match=r"3 GPU\(s\) are needed, but this machine has 2"):
        on_ray.Pool.sized(Cluster(True, 8, 2), 5, 0.4, models=1)


@pytest.mark.parametrize(("count", "size"), [(None, 3), (1, 1), (6, 2), (13, 2), (1200, 3)])
def test_shards_are_even(count, size):
    assert usual_shard_size(Dying(), "cpu", count) == size
