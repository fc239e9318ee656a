import hashlib
import io
import json
import random
import re
import tarfile
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from skillqg.download import data
from skillqg.download.data import DataSet, fetch_set, paragraph_digests, pinned_sets
from skillqg.errors import SkillQGError
from tests.conftest import ROOT
from tests.download.conftest import tree

TALES = {"tales/a/one.csv": b"one", "tales/b/one.csv": b"another", "tales/two words": b"one"}
RATINGS = b'score,paragraph_raw\n3,"The dam\nburst."\n2,Mara sailed.\n'


@pytest.fixture(autouse=True)
def github(server, monkeypatch):
    monkeypatch.setenv(data.HOST_VARIABLE, server.url)


def archive(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as tar:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def route(server, data_set):
    return data_set.url.removeprefix(server.url)


def offer(server, path, files, file=""):
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    data_set = DataSet(path, f"owner/{Path(path).stem}", "abc", file, "CC0", checksums)
    members = {f"repository-abc/{name}": content for name, content in files.items()}
    server.files[route(server, data_set)] = files[path] if file else archive(members)
    return data_set


def test_the_command_fetches_files_and_folders_and_a_second_run_fetches_nothing(
    server, skillqg, monkeypatch, tmp_path
):
    squad, book = {"squad/dev.json": b"{}"}, {"books/novel.txt": b"It rained."}
    sets = [
        offer(server, "tales", TALES),
        offer(server, "squad/dev.json", squad, file="data/dev-v2.json"),
        offer(server, "books/novel.txt", book),
    ]
    monkeypatch.setattr(data, "pinned_sets", lambda: sets)
    for _ in range(2):
        error, printed = skillqg("download", "--data", "data")
        assert (error, printed.out.count("(CC0)")) == (None, 3)
        assert tree(tmp_path / "data") == TALES | squad | book
        assert [path for _, path in server.requests] == [
            "/owner/tales/archive/abc.tar.gz",
            "/owner/dev/raw/abc/data/dev-v2.json",
            "/owner/novel/archive/abc.tar.gz",
        ]


def test_a_failed_set_does_not_stop_the_others(server, skillqg, monkeypatch, tmp_path):
    sets = [offer(server, "gone", {"gone/a": b"a"}), offer(server, "tales", TALES)]
    monkeypatch.setattr(data, "pinned_sets", lambda: sets)
    server.statuses[route(server, sets[0])] = 429
    error, printed = skillqg("download", "--data", "data")
    assert "1 of 2 data sets failed" in error
    assert "gone: cannot download owner/gone (HTTP Error 429" in printed.err
    assert tree(tmp_path / "data") == TALES


def test_data_cannot_go_to_s3(skillqg):
    assert "local folder" in skillqg("download", "--data", "s3://bucket/data")[0]


@pytest.mark.parametrize("file", ["", "big.bin"])
@pytest.mark.parametrize("fault", ["cut", "changed", "a web page"])
def test_a_bad_download_leaves_nothing_and_the_next_one_succeeds(server, tmp_path, file, fault):
    big = random.Random(0).randbytes(100_000)
    files = {"big.bin": big} if file else TALES | {"tales/big.bin": big}
    path = file or "tales"
    data_set = offer(server, path, files, file)
    if fault == "cut":
        server.cut.add(route(server, data_set))
    elif fault == "changed":
        offer(
            server, path, {name: each.replace(big, big[1:]) for name, each in files.items()}, file
        )
    else:
        server.files[route(server, data_set)] = b"<html>Sign in</html>"
    with pytest.raises(SkillQGError, match=r"cannot download|did not deliver the pinned file"):
        fetch_set(data_set, tmp_path)
    assert not any(tmp_path.iterdir())
    server.cut.clear()
    fetch_set(offer(server, path, files, file), tmp_path)
    assert tree(tmp_path) == files


def test_missing_files_are_restored_and_a_users_files_are_never_replaced(server, tmp_path):
    tales = offer(server, "tales", TALES)
    (tmp_path / "tales").mkdir()
    (tmp_path / "tales" / "notes").write_bytes(b"mine")
    fetch_set(tales, tmp_path)
    assert tree(tmp_path) == TALES | {"tales/notes": b"mine"}
    (edited := tmp_path / "tales/a/one.csv").write_bytes(b"edited")
    with pytest.raises(SkillQGError, match=r"one\.csv: not the pinned file; move it away"):
        fetch_set(tales, tmp_path)
    assert edited.read_bytes() == b"edited"


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data(), st.lists(st.binary(max_size=8), max_size=4))
def test_an_archives_order_paths_and_other_members_do_not_matter(server, drawn, others):
    tales = offer(server, "tales", TALES)
    contents = drawn.draw(st.permutations([*TALES.values(), *others]))
    folders = st.sampled_from(["", "../", "../../", "tales/a/", "x/y/"])
    members = {f"{drawn.draw(folders)}{n}/one.csv": each for n, each in enumerate(contents)}
    server.files[route(server, tales)] = archive(members)
    with tempfile.TemporaryDirectory() as scratch:
        fetch_set(tales, Path(scratch, "data"))
        assert tree(Path(scratch)) == {f"data/{name}": each for name, each in TALES.items()}


@pytest.mark.parametrize(
    ("served", "sound"),
    [(RATINGS + b"1,One more.\n", True), (RATINGS[:-4], False), (b"\xff<html>\n\0", False)],
)
def test_ratings_must_hold_the_known_paragraphs_and_may_hold_more(server, tmp_path, served, sound):
    known = frozenset(paragraph_digests(RATINGS))
    ratings = DataSet("ratings.csv", "owner/ratings", "abc", "all.csv", "MIT", {}, known)
    server.files[route(server, ratings)] = served
    if sound:
        fetch_set(ratings, tmp_path)
    else:
        with pytest.raises(SkillQGError, match="did not deliver"):
            fetch_set(ratings, tmp_path)
    assert tree(tmp_path) == ({"ratings.csv": served} if sound else {})


def test_the_pins_cover_what_the_recipes_read_but_eli5():
    sets = pinned_sets()
    assert all(re.fullmatch(r"[0-9a-f]{12,40}", each.commit) for each in sets)
    assert [each.path for each in sets if not each.checksums] == ["ratings/lmqg/final_result.csv"]
    jobs = ROOT / "jobs"
    recipes = "".join(path.read_text() for path in jobs.rglob("*.yaml"))
    needed = set(re.findall(r"\bpath: ([\w./-]+)", recipes))
    needed = {path for path in needed if not any(jobs.rglob(path))}
    for pairs in jobs.glob("pairs/*.jsonl"):
        needed |= {json.loads(line)["file"] for line in pairs.read_bytes().splitlines()}
    pinned = {each.path for each in sets} | {file for each in sets for file in each.files}
    assert needed - pinned == {"eli5/lfqa_discourse/validity_annotation.jsonl"}


def test_the_real_pins_accept_the_real_files(server, skillqg, public_data, tmp_path):
    expected = {}
    for each in pinned_sets():
        files = {path: (public_data / path).read_bytes() for path in each.files}
        server.files[route(server, each)] = files[each.path] if each.file else archive(files)
        expected |= files
    assert skillqg("download", "--data", "data")[0] is None
    assert tree(tmp_path / "data") == expected
