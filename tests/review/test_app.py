import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from skillqg.review.tasks import FORMS
from tests.review.studies import NEW, OLD, make_study, number_of, serving

KEY = "a-key-for-the-raters"
GOOD = {"aspect": "category", "answer": "good"}


@pytest.fixture
def store(tmp_path):
    return make_study(tmp_path)


@pytest.fixture
def client(store, monkeypatch, request):
    monkeypatch.setenv("SKILLQG_API_KEY", getattr(request, "param", ""))
    with serving(store) as server, httpx.Client(base_url=server.url, trust_env=False) as client:
        client.report_key = server.report_url.rpartition("=")[2]
        yield client


def everything_sent(store):
    """The bodies that two raters get, who disagree on everything and then settle it."""
    with serving(store) as server, httpx.Client(base_url=server.url, trust_env=False) as client:
        sent = [client.get(path) for path in ("/", "api/forms", "api/items?rater=0", "api/report")]
        for number, item in store.items.items():
            for rater in (0, 1):
                path = f"api/items/{number}?rater={rater}"
                answers = {a.name: a.options[rater].value for a in FORMS[item.task].aspects}
                answers |= {"evidence": [0]} if item.task == "skill" else {}
                sent.append(client.get(path))
                sent += [
                    client.put(path, json={"aspect": a, "answer": v}) for a, v in answers.items()
                ]
        sent.append(client.post("api/disputes?rater=0"))
        assert len(sent[-1].json()) == len(store.items)
        return [each.text for each in sent] + [
            client.get(f"api/disputes/{number}?rater=0").text for number in store.items
        ]


def test_what_raters_get_does_not_depend_on_names_skills_or_evidence(store, tmp_path):
    hidden = {"skill": "create", "evidence_start": 0, "evidence_end": 1, "id": "x", "score": 0.5}
    relabelled = {"first": [r | hidden for r in OLD], "second": [r | hidden for r in NEW]}
    sent = everything_sent(store)
    assert sent == everything_sent(make_study(tmp_path / "other", **relabelled))
    assert not [body for body in sent if "oldsystem" in body or "newsystem" in body]


def test_only_its_own_key_opens_the_report(client):
    for headers in ({}, {"X-Report-Key": "wrong"}, {"X-Report-Key": b"\xe9"}):
        assert client.get("api/report", headers=headers).status_code == 403
    assert "oldsystem" in client.get("api/report", headers={"X-Report-Key": client.report_key}).text


def test_others_answers_are_seen_only_once_ones_own_are_final(client, store):
    number = number_of(store, "quality", "Who ran the ferry?")
    item, dispute = f"api/items/{number}?rater=", f"api/disputes/{number}?rater="
    client.put(item + "one", json=GOOD | {"answer": "garbled"})
    client.put(item + "%20ONE", json=GOOD)
    client.put(item + "two", json=GOOD | {"answer": "vague"})
    assert client.post("api/disputes?rater=three").json() == []
    assert client.get(dispute + "one").status_code == 422
    assert client.put(dispute + "one", json=GOOD).status_code == 422
    assert client.post("api/disputes?rater=one").json() == [
        dict(id=number, task="quality", done=False)
    ]
    assert client.get(dispute + "two").json()["votes"] == {
        "category": {"one": "good", "two": "vague"}
    }
    assert "final" in client.put(item + "two", json=GOOD).json()["detail"]
    assert client.put(dispute + "two", json=GOOD).json()["missing"] == []
    assert client.post("api/disputes?rater=one").json()[0]["done"]
    assert client.get(dispute + "three").status_code == 422
    assert client.put(item + "three", json=GOOD).json()["votes"] == {}


def test_raters_write_at_the_same_time(client, store):
    numbers = [number for number, item in store.items.items() if item.task == "quality"]
    paths = [f"api/items/{number}?rater={rater}" for number in numbers for rater in range(6)]
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(lambda path: client.put(path, json=GOOD).status_code, paths)) == {200}
    assert sum(map(len, store.judgements().values())) == 30


def test_bad_requests_store_nothing(client, store):
    skill = f"api/items/{number_of(store, 'skill', 'Who ran the ferry?')}?rater="
    fine = {"aspect": "skill", "answer": "create"}
    for path, body in (
        (skill + "one", GOOD),
        (skill + "one", fine | {"answer": "good"}),
        (skill + "one", fine | {"answer": [0]}),
        (skill + "one", fine | {"\ud800": "\ud800"}),
        *(
            (skill + "one", {"aspect": "evidence", "answer": a})
            for a in ([2], [-1], "0", [True], None)
        ),
        *((skill + name, fine) for name in ("", "%20", "x" * 41, "a%1Bb")),
        (f"api/items/{10**30}?rater=one", fine),
    ):
        sent = client.put(
            path, content=json.dumps(body), headers={"Content-Type": "application/json"}
        )
        assert (sent.status_code, type(sent.json()["detail"])) == (422, str), (path, body)
    assert client.put(skill + "one", json=fine | {"answer": "x" * 70_000}).status_code == 413
    assert client.put(skill + "one", content=iter([b"{}"])).status_code == 413
    assert not store.judgements()


def test_a_database_that_has_gone_is_not_made_afresh(client, store):
    store.path.unlink()
    assert client.get("api/items?rater=one").status_code == 503
    assert not store.path.exists()


def test_other_sites_are_refused(client, store):
    path = f"api/items/{number_of(store, 'quality', 'Who ran the ferry?')}?rater=one"
    for headers in (
        {"Host": "rebound.example"},
        {"Origin": "http://site.example"},
        {"Origin": "null"},
    ):
        assert client.get("api/forms", headers=headers).status_code == 403
        assert client.put(path, json=GOOD, headers=headers).status_code == 403
        assert client.post("api/disputes?rater=one", headers=headers).status_code == 403
    assert not store.judgements()
    assert "frame-ancestors 'none'" in client.get("/").headers["Content-Security-Policy"]


@pytest.mark.parametrize("client", [KEY], indirect=True)
def test_with_a_key_only_the_pages_files_are_open(client):
    assert [client.get(path).status_code for path in ("/", "static/main.js")] == [200, 200]
    assert client.get("static/%2e%2e/app.py").status_code == 404
    assert client.get("api/forms").status_code == 401
    assert client.get("api/forms", headers={"Authorization": f"Bearer {KEY}x"}).status_code == 401
    client.headers["Authorization"] = f"Bearer {KEY}"
    assert [client.get(path).status_code for path in ("api/forms", "api/report")] == [200, 403]
