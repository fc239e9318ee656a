import json
import socket
from itertools import takewhile

import httpx

from tests.processes import Command
from tests.review.studies import make_study, write_systems


def test_an_answer_outlives_a_killed_server_and_reaches_the_report(skillqg, tmp_path):
    arguments = ["review", *write_systems(tmp_path), "--db", "study.db", "--tasks", "knowledge"]
    command = Command(
        *arguments, "--port", 0, cwd=tmp_path, SKILLQG_API_KEY="", PYTHONPROFILEIMPORTTIME="1"
    )
    try:
        lines = list(takewhile(lambda line: "Ctrl-C" not in line, command.process.stdout))
        assert "study.db: items to judge: knowledge 1\n" in lines
        (url,) = (line.split()[-1] for line in lines if line.startswith("for raters"))
        assert url.startswith("http://127.0.0.1:")
        choice = {"aspect": "relevant", "answer": "yes"}
        httpx.put(
            f"{url}api/items/1?rater=one", json=choice, trust_env=False, timeout=30
        ).raise_for_status()
    finally:
        command.kill()
    imported = {line.split()[-1] for line in lines if line.startswith("import time")}
    assert imported & {"fastapi", "ray", "torch"} == {"fastapi"}
    error, printed = skillqg(*arguments, "--report", "-o", "report.json")
    assert error is None
    assert "100.0% [21, 100]" in printed.out
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["knowledge"]["newsystem"]["relevant"]["value"] == 1
    assert "already exists" in skillqg(*arguments, "-o", "report.json")[0]


def test_mistakes_are_one_line_and_start_no_study(skillqg, tmp_path, monkeypatch):
    monkeypatch.delenv("SKILLQG_API_KEY", raising=False)
    inputs = write_systems(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, message in (
            (["--port", 0], "holds no study"),
            ([*inputs, "--report"], "holds no study"),
            ([*inputs, "--tasks", "skills"], "did you mean 'skill'?"),
            ([*inputs, "-o", "report.txt"], "name a .json file"),
            ([*inputs, "--host", "0.0.0.0"], "needs an API key"),
            ([*inputs, "--port", taken.getsockname()[1]], "choose another --host or --port"),
            (["absent.csv", "--port", 0], "no such file"),
        ):
            assert message in skillqg("review", *arguments)[0]
    assert not (tmp_path / "review.db").exists()


def test_the_database_alone_gives_the_report(skillqg, tmp_path):
    make_study(tmp_path)
    error, printed = skillqg("review", "--report")
    assert error is None
    assert ["quality", "5", "0", "0", "0"] in [line.split() for line in printed.out.splitlines()]
