import json
import random
import threading

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from botocore.stub import Stubber

from skillqg.ahead import map_on_threads
from skillqg.corpus.documents import read_documents
from skillqg.errors import SkillQGError, StorageError
from skillqg.storage import claims, s3
from skillqg.storage.locations import files_under, local_folder
from skillqg.tally import Tally
from tests.conftest import read_rows, write_rows
from tests.s3 import KEY, SECRET, free_ports

ROWS = [
    {"n": n, "passage": f"Mara sailed {n} miles.", "answer": "Mara", "skill": "remember"}
    for n in range(9)
]


def test_a_prefix_with_over_a_thousand_keys_is_read_whole(s3_server, prefix):
    names = [f"{n:04}.txt" for n in range(1010)]
    list(map_on_threads(lambda name: (prefix / name).write_bytes(b"Some words here."), names))
    s3.S3Path("open", f"{prefix.key}-other/a.txt").write_bytes(b"A neighbour's text.")
    assert [each.relative for each in files_under(prefix)] == names
    ids = [each.id for each in read_documents([f"{prefix}/100?.txt"], Tally())]
    assert ids == names[1000:]


def test_inputs_models_and_outputs_on_s3_give_the_local_result(
    skillqg, prefix, tiny_model, tmp_path
):
    for file in tiny_model.iterdir():
        (prefix / f"model/{file.name}").upload(file)
    pq.write_table(pa.Table.from_pylist(ROWS), tmp_path / "rows.parquet")
    (prefix / "rows.parquet").upload(tmp_path / "rows.parquet")
    assert skillqg("ask", "rows.parquet", "-o", "out.jsonl", "--model", tiny_model)[0] is None
    remote = ("ask", prefix / "rows.parquet", "--model", prefix / "model", "-o")
    assert skillqg(*remote, prefix / "out.jsonl")[0] is None
    assert (prefix / "out.jsonl").read_bytes() == (tmp_path / "out.jsonl").read_bytes()
    assert "already exists" in skillqg(*remote, prefix / "out.jsonl")[0]

    error, printed = skillqg(*remote, prefix / "run", "--shard-size", 3)
    assert error is None
    run = local_folder(prefix / "run")
    assert pq.read_table(run).to_pylist() == read_rows(tmp_path / "out.jsonl")
    assert json.loads((run / "_manifest.json").read_bytes())["counts"]["processed"] == 9
    kept = b"".join(file.read_bytes() for file in run.rglob("*") if file.is_file())
    assert not any(each in kept.decode("latin-1") + printed.err for each in (KEY, SECRET))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("generate s3://denied/a.txt", "s3://denied/a.txt: access denied"),
        ("generate s3://published/b.txt", "no such file or folder"),
        ("generate s3://published/a.txt -o s3://published/run/", "access denied"),
        ("generate s3://published/a.txt -o s3://published/out.jsonl", "access denied"),
        (f"generate s3://{KEY}:{SECRET}@open/a.txt", "credentials go in the environment"),
        ("generate gs://open/a.txt", "gs:// is not supported"),
    ],
)
def test_a_refusal_comes_before_any_work_and_holds_no_secret(
    skillqg, s3_server, arguments, message
):
    error, printed = skillqg(*arguments.split())
    assert message in error
    assert SECRET not in error + printed.err


def test_an_outage_in_the_middle_of_a_file_loses_nothing(s3_server, prefix, monkeypatch, tmp_path):
    monkeypatch.setattr(s3, "_CHUNK_BYTES", 4096)
    rows = [{"text": f"Row {n} of many."} for n in range(2000)]
    (prefix / "a.jsonl").write_bytes(write_rows(tmp_path / "a.jsonl", rows).read_bytes())
    documents = read_documents([prefix], tally := Tally())
    found = [next(documents)]
    s3_server.door.shut()
    threading.Timer(4, s3_server.door.open).start()
    assert [each.text for each in found + list(documents)] == [row["text"] for row in rows]
    assert not tally.rejected


def test_a_lasting_outage_is_no_reason_to_reject_a_file(s3_server, prefix, monkeypatch):
    monkeypatch.setattr(s3, "OUTAGE_SECONDS", 0)
    for name in "ab":
        (prefix / f"{name}.txt").write_bytes(b"Some words here.")
    documents = read_documents([prefix], Tally())
    next(documents)
    s3_server.door.shut()
    try:
        with pytest.raises(StorageError, match="S3 is not available"):
            next(documents)
    finally:
        s3_server.door.open()


def test_a_wrong_endpoint_is_not_waited_for(s3_server, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_ports(1)[0]}")
    monkeypatch.setattr(s3, "client", s3.client.__wrapped__)
    monkeypatch.setattr(s3, "REACHED", threading.Event())
    with pytest.raises(StorageError, match="check the network and AWS_ENDPOINT_URL"):
        s3.S3Path("open", "a.txt").exists()


@pytest.fixture
def amazon(s3_server):
    """For the answers that Amazon gives and SeaweedFS does not."""
    with Stubber(s3.client()) as stubber:
        yield stubber
        stubber.assert_no_pending_responses()


@pytest.mark.parametrize(
    ("status", "code"), [(400, "RequestTimeout"), (409, "OperationAborted"), (503, "SlowDown")]
)
def test_a_passing_fault_is_waited_out(amazon, prefix, status, code):
    amazon.add_client_error("put_object", code, http_status_code=status)
    amazon.add_response("put_object", {"ETag": "new"})
    assert prefix.write_bytes(b"") == "new"


def test_a_server_without_conditional_writes_is_not_waited_for(amazon, prefix):
    amazon.add_client_error("put_object", "NotImplemented", http_status_code=501)
    with pytest.raises(StorageError, match="NotImplemented"), claims.claimed(prefix):
        pass


def test_a_run_needs_no_permission_to_delete(amazon, prefix, monkeypatch):
    monkeypatch.setattr(claims, "_RENEW_SECONDS", 60)
    amazon.add_response("put_object", {"ETag": "ours"})
    amazon.add_client_error("delete_object", "AccessDenied", http_status_code=403)
    with claims.claimed(prefix):
        pass


def test_a_large_file_goes_up_in_parts_and_comes_back_the_same(prefix, tmp_path):
    (tmp_path / "large").write_bytes(content := random.Random(0).randbytes(9 << 20))
    (prefix / "large").upload(tmp_path / "large")
    with (prefix / "large").open("rb") as file:
        assert file.read() == content


def test_a_live_writer_is_refused_a_dead_one_replaced_and_a_replaced_one_stopped(
    prefix, monkeypatch
):
    monkeypatch.setattr(claims, "_RENEW_SECONDS", 0.1)
    monkeypatch.setattr(claims, "_DEAD_SECONDS", 2)
    (prefix / ".lock").write_bytes(b"a dead writer")
    with claims.claimed(prefix) as check:
        with (
            pytest.raises(SkillQGError, match="another run is writing here"),
            claims.claimed(prefix),
        ):
            pass
        check()
        (prefix / ".lock").write_bytes(b"a writer that took us for dead")
        with pytest.raises(StorageError, match="taken over"):
            for _ in range(600):
                threading.Event().wait(0.05)
                check()
    assert (prefix / ".lock").exists()
