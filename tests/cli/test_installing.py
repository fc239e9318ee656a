"""What someone meets who has no extras, no clone or an old Python."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.conftest import ROOT

NEEDS = [
    ("serve", "serve"),
    ("review a.jsonl", "serve"),
    ("cluster", "cluster"),
    ("submit --address http://127.0.0.1:1 -- generate a.txt", "cluster"),
    ("evaluate a.jsonl", "evaluate"),
    ("train a.yaml", "train"),
]


@pytest.fixture
def scripts(tmp_path):
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    return shutil.copytree(ROOT / "scripts", tmp_path / "scripts")


def write_program(path, line):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)


@pytest.mark.parametrize(("command", "extra"), NEEDS)
def test_a_command_names_its_missing_extra_first(skillqg, monkeypatch, command, extra):
    monkeypatch.setattr("skillqg.errors.find_spec", lambda _: None)
    assert f"[{extra}]" in skillqg(*command.split())[0]


@pytest.mark.parametrize(("command", "extra"), [*NEEDS, ("generate a.txt", ""), ("", "")])
def test_the_script_installs_a_commands_extra(scripts, command, extra):
    write_program(scripts / "setup", 'echo "$1"')
    write_program(scripts.parent / ".venv/bin/skillqg", 'echo "$@"')
    printed = subprocess.check_output([scripts / "skillqg", *command.split()], text=True)
    extras, ran = printed.splitlines()
    assert extra in extras.split(",")
    assert ran == command


def test_an_old_python_leaves_no_environment(scripts):
    old = scripts.parent / "python3.10"
    pretend = "import sys; sys.version_info = (3, 10); $2"
    write_program(old, f'exec "{sys.executable}" -c "{pretend}"')
    environment = os.environ | {"PYTHON": str(old)}
    result = subprocess.run([scripts / "setup"], env=environment, capture_output=True, text=True)
    assert result.returncode == 1
    assert "not Python 3.11 or later" in result.stderr
    assert not (scripts.parent / ".venv").exists()


def test_a_bundled_recipe_outside_a_clone_says_where_it_is(skillqg, tmp_path):
    assert "in a clone" in skillqg("train", "jobs/smoke.yaml")[0]
    (tmp_path / "jobs").mkdir()
    assert "No such file" in skillqg("train", "jobs/smoke.yaml")[0]
