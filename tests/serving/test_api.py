import contextlib
import io
import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from pathlib import Path

import docx
import httpx
import pytest
import ray
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families
from ray import serve

from skillqg.errors import SkillQGError
from skillqg.export.catalogue import FORMATS
from skillqg.models.generator import AnswerRequest
from skillqg.options import ModelOptions
from skillqg.records import Question
from skillqg.serving import limits
from skillqg.serving.batching import Failure, Ticket
from skillqg.serving.running import Capacity, running
from tests.conftest import STORY
from tests.serving.conftest import DAM, KEY, MAX_PENDING, client_of

JSON = {"Content-Type": "application/json"}
RECORD = {
    "id": "1",
    "doc_id": "dam",
    "passage_id": "2",
    "passage": DAM,
    "question": "Why did the dam burst?",
    "answer": "nobody had cleared its spillway",
    "skill": "analyze",
    "evidence_start": 0,
    "evidence_end": len(DAM),
    "score": 0.5,
}


def metric(client, name, **labels):
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = [each for family in families for each in family.samples if each.name == name]
    return sum(each.value for each in samples if labels.items() <= each.labels.items())


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_questions_are_records_that_follow_the_options(client):
    request = {"text": STORY, "skills": ["Analyze"], "per_passage": 2, "doc_id": "mara"}
    found = client.post("/v1/questions", json=request).json()
    assert 1 <= len(found["questions"]) <= 2
    assert found["summary"]["kept"] == {"analyze": len(found["questions"])}
    for record in found["questions"]:
        assert set(record) == {each.name for each in fields(Question)} | {"grade"}
        assert (record["doc_id"], record["passage"], record["skill"]) == ("mara", STORY, "analyze")
        assert record["answer"] in STORY[record["evidence_start"] : record["evidence_end"]]
    avoid = [record["answer"] for record in found["questions"]]
    others = client.post("/v1/questions", json=request | {"avoid": avoid}).json()["questions"]
    assert {record["answer"] for record in others}.isdisjoint(avoid)


def test_requests_for_one_text_keep_their_own_options(client):
    skills = ["remember", "analyze", "remember", "analyze"]
    bodies = [{"text": STORY, "skills": [skill], "per_passage": 1} for skill in skills]
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda body: client.post("/v1/questions", json=body), bodies))
    assert [[q["skill"] for q in each.json()["questions"]] for each in answers] == [
        [skill] for skill in skills
    ]


def test_ask_answer_and_skills(client):
    asked = client.post("/v1/ask", json={"passage": STORY, "answer": "Gannet Rock"}).json()
    assert asked["question"].startswith("Where") and asked["skill"] == "remember"
    assert STORY[asked["evidence_start"] : asked["evidence_end"]].endswith("eleven years.")
    answered = client.post("/v1/answer", json={"passage": DAM, "question": "Why did it burst?"})
    assert "spillway" in answered.json()["answer"]
    (rated,) = client.post("/v1/skills", json={"text": STORY}).json()["passages"]
    assert len(rated["probabilities"]) == 5
    assert "analyze" in rated["skills"]


def test_the_longest_values_are_taken(client):
    passage = (STORY * 30)[: limits.PASSAGE_CHARACTERS]
    line = "🌊" * limits.LINE_CHARACTERS
    assert client.post("/v1/ask", json={"passage": passage, "answer": line}).status_code == 200
    assert client.post("/v1/answer", json={"passage": "?", "question": line}).status_code == 200


def test_a_long_text_streams_in_order(keyed):
    text = " ".join(f"The keeper of light number {n} rang the bell at dawn." for n in range(100))
    request = {"text": text, "per_passage": 1, "stream": True}
    with keyed.stream("POST", "/v1/questions", json=request) as response:
        assert response.headers["Content-Type"] == "application/x-ndjson"
        *lines, last = map(json.loads, response.iter_lines())
    # More than a request has in progress at once.
    assert len(lines) == last["summary"]["processed"] > 16
    assert " ".join(line["passage"] for line in lines) == text


def test_a_model_that_reads_knowledge_gets_it_from_that_deployment(keyed):
    assert keyed.post("/v1/ask", json={"passage": DAM, "answer": "the dam"}).status_code == 200
    assert "Knowledge" not in serve.status().applications["skillqg"].deployments
    assert metric(keyed, "skillqg_replicas", deployment="Knowledge") == 1
    log = "".join(text for name, text in ray_logs() if name.startswith("replica_keyed_Knowledge"))
    assert "CALL" in log and " OK " in log


def test_a_bad_request_between_good_ones(client):
    bodies = [{"text": DAM}, {"text": None}, {"text": DAM}]
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(lambda body: client.post("/v1/questions", json=body), bodies))
    assert [each.status_code for each in answers] == [200, 422, 200]
    assert answers[0].json()["questions"][0]["passage"] == DAM


def ray_logs():
    folder = Path(ray._private.worker._global_node.get_logs_dir_path())
    files = (each for each in folder.rglob("*") if each.is_file())
    return [(each.name, each.read_text(errors="replace")) for each in files]


def test_work_that_fails_in_the_model_spares_its_batch_and_is_not_logged(client):
    secret = "Zanzibar"
    passage = f"The {secret} ferry sank because its pump had failed."
    good, bad = AnswerRequest(passage, "Why did it sink?"), AnswerRequest(passage, [secret])
    handle = serve.get_deployment_handle("Generator", "skillqg")
    sent = [handle.remote(Ticket(work, 1)) for work in (good, bad, good, good)]
    assert [isinstance(each.result(), Failure) for each in sent] == [False, True, False, False]
    handle.shutdown()
    assert client.post("/v1/questions", json={"text": passage}).status_code == 200
    assert client.post("/v1/questions", json={"text": passage, secret: 1}).status_code == 422
    assert client.post(f"/v1/passages?name={secret}.txt", content=passage).status_code == 200
    logs = ray_logs()
    assert any("Error at\n" in text for _, text in logs)
    assert [name for name, text in logs if secret in text] == []


def test_clients_that_give_up_leave_no_work_behind(client):
    def give_up(_):
        with contextlib.suppress(httpx.TimeoutException):
            client.post("/v1/questions", json={"text": STORY}, timeout=0.01)

    with ThreadPoolExecutor(20) as pool:
        list(pool.map(give_up, range(20)))
    assert client.post("/v1/questions", json={"text": DAM}).json()["questions"]
    wait_until(lambda: metric(client, "skillqg_pending") == 0)


def test_leaving_a_stream_stops_its_work(keyed):
    before = metric(keyed, "skillqg_passages_total")
    text = " ".join(f"The keeper of light number {n} rang the bell at dawn." for n in range(3000))
    with keyed.stream("POST", "/v1/questions", json={"text": text, "stream": True}) as response:
        assert "questions" in next(response.iter_lines())
    wait_until(lambda: metric(keyed, "skillqg_pending") == 0)
    assert metric(keyed, "skillqg_passages_total") - before < 300


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('{"text": "   "}', "text: there is no text"),
        ('{"text": "Hi"}', "no usable text: too short"),
        ('{"text": "a b c \\ud800"}', "text: "),
        ('{"text": "a b c", "skills": ["recall"]}', "the skills are remember"),
        ('{"text": "a b c", "skills": 5}', "skills: give a list"),
        ('{"text": "a b c", "per_passage": 51}', "less than or equal to 50"),
        ('{"text": "a b c", "min_score": NaN}', "min_score: "),
        ('{"text": "a b c", "per_pasage": 1}', "did you mean 'per_passage'"),
        ('{"text": "a b c"', "must be JSON"),
        (json.dumps({"text": "a" * (limits.TEXT_CHARACTERS + 1)}), "at most 200000 characters"),
    ],
    ids=lambda value: value[:40],
)
def test_a_wrong_value_gets_one_line(client, body, expected):
    response = client.post("/v1/questions", content=body, headers=JSON)
    assert response.status_code == 422
    assert expected in response.json()["detail"]


def connection(url, length):
    """A request whose body is yet to come."""
    target = httpx.URL(url)
    opened = socket.create_connection((target.host, target.port), timeout=60)
    head = f"POST {target.path.rstrip('/')}/v1/questions HTTP/1.1\r\nHost: localhost\r\n"
    opened.sendall(
        f"{head}Authorization: Bearer {KEY}\r\nContent-Length: {length}\r\n\r\n".encode()
    )
    return opened


def test_a_large_body_is_refused_before_it_arrives(client, url):
    with connection(url, 10**10) as opened:
        assert opened.recv(100).startswith(b"HTTP/1.1 413")
    chunks = (b" " * (1 << 20) for _ in range(3))
    assert client.post("/v1/questions", content=chunks, headers=JSON).status_code == 413


def test_overload_gives_429_and_spares_the_health_checks(keyed, keyed_url):
    with contextlib.ExitStack() as stack:
        for _ in range(MAX_PENDING):
            stack.enter_context(connection(keyed_url, 10))
        wait_until(lambda: metric(keyed, "skillqg_pending") == MAX_PENDING)
        refused = keyed.post("/v1/questions", json={"text": DAM})
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "5")
        assert keyed.get("/healthz").status_code == keyed.get("/readyz").status_code == 200
    wait_until(lambda: metric(keyed, "skillqg_pending") == 0)
    assert keyed.post("/v1/skills", json={"text": DAM}).status_code == 200
    assert metric(keyed, "skillqg_requests_total", route="/v1/questions", status="429") == 1


def test_the_key_guards_all_but_the_page_and_the_health_checks(keyed_url):
    with client_of(keyed_url) as stranger:
        for path in ("/", "/page/main.js", "/docs", "/openapi.json", "/healthz", "/readyz"):
            assert stranger.get(path).status_code == 200, path
        for path in ("/metrics", "/v1/info", "/page/%2e%2e/v1/info", "/page/%2e%2e/access.py"):
            assert stranger.get(path).status_code in (401, 404), path
        for given_key in ("", f"Bearer {KEY}x", f"Basic {KEY}", "Bearer é".encode()):
            refused = stranger.post("/v1/skills", json={}, headers={"Authorization": given_key})
            assert (refused.status_code, refused.headers["WWW-Authenticate"]) == (401, "Bearer")
    with client_of(keyed_url, Authorization=f"Bearer {KEY}", Host="questions.example") as member:
        assert member.get("/v1/info").status_code == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "rebound.example:8000", "Origin": "http://rebound.example:8000"}, 403),
        ({"Host": "127.0.0.1.example"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"X-Forwarded-For": "192.0.2.7"}, 403),
    ],
)
def test_without_a_key_only_this_machines_own_pages_are_answered(client, headers, status):
    pair = {"passage": DAM, "question": "What burst?", "answer": "the dam"}
    assert client.post("/v1/annotate", json=pair, headers=headers).status_code == status


def upload(client, name, content):
    return client.post("/v1/passages", params={"name": name}, content=content)


def test_uploads_are_read_as_the_command_reads_them(client):
    document, saved = docx.Document(), io.BytesIO()
    document.add_heading("The storm")
    document.add_paragraph(DAM)
    document.save(saved)
    (passage,) = upload(client, "dam.DOCX", saved.getvalue()).json()["passages"]
    assert (passage["passage"], passage["location"]) == (DAM, "The storm")
    rows = f'{{"id": 7, "text": "{DAM}", "year": 1911}}\n{{"text": "cut of\n'
    found = upload(client, "rows.jsonl", rows).json()
    assert [(p["doc_id"], p["metadata"]) for p in found["passages"]] == [("7", {"year": 1911})]
    assert "line 2" in found["summary"]["problems"][0]


@pytest.mark.parametrize(
    ("name", "content", "status", "expected"),
    [
        ("a.exe", DAM, 422, "must end in one of"),
        ("a.txt.gz", DAM, 422, "unpack it first"),
        ("a.txt", "", 422, "no usable text"),
        ("a.pdf", "%PDF-1.4 torn", 422, "a.pdf: "),
        ("a.txt", f"{DAM}\n\n" * 20_000, 413, "over 1,000,000 characters"),
    ],
    ids=range(5),
)
def test_an_unusable_upload_is_named(client, name, content, status, expected):
    response = upload(client, name, content)
    assert (response.status_code, expected in response.json()["detail"]) == (status, True)


def test_every_format_downloads(client):
    assert [each["name"] for each in client.get("/v1/info").json()["formats"]] == list(FORMATS)
    for name in FORMATS:
        request = {"format": name, "title": 'Dams"\r\nX-Other: é', "questions": [RECORD]}
        response = client.post("/v1/export", json=request)
        assert response.status_code == 200 and response.content, name
        assert response.headers["Content-Disposition"].startswith('attachment; filename="dams-')


@pytest.mark.parametrize(
    "change", [{"evidence_end": 999}, {"choices": ["a", "b"]}, {"metadata": {"a": "\ud800"}}]
)
def test_an_unsound_record_is_not_exported(client, change):
    body = json.dumps({"format": "jsonl", "questions": [RECORD | change]})
    response = client.post("/v1/export", content=body, headers=JSON)
    assert response.status_code == 422
    assert response.json()["detail"].startswith("questions.0")


def test_a_cluster_that_serves_something_else_at_the_root_is_left_alone(client, monkeypatch):
    monkeypatch.setattr("skillqg.serving.running.APPLICATION", "second")
    with (
        pytest.raises(SkillQGError, match=r'did not start: .* used by application "skillqg"'),
        running(ModelOptions(device="cpu"), Capacity(), "127.0.0.1", 0),
    ):
        pass
    assert client.get("/readyz").status_code == 200


def test_schemathesis_finds_no_server_error(keyed, keyed_url):
    schema = schemathesis.openapi.from_dict(keyed.get("/openapi.json").json())
    schema.config.update(base_url=keyed_url)
    operations = [each.ok() for each in schema.get_all_operations()]
    assert len(operations) == 11
    for operation in operations:
        modes = map(operation.as_strategy, schemathesis.GenerationMode)

        @settings(max_examples=8, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(st.one_of(*modes))
        def check(case):
            response = case.call(headers={"Authorization": f"Bearer {KEY}"}, timeout=120)
            assert response.status_code < 500, response.text

        check()
