"""Two small systems, and ways to make and serve a study of them."""

import threading
from contextlib import contextmanager

from skillqg.review.server import StudyServer, listen
from skillqg.review.study import Request, open_study
from skillqg.tally import Tally
from tests.conftest import write_rows

MARKUP = '<script>alert(1)</script> & <img src=x onerror="alert(2)">'
DAM = f"Rain fell for nine days 🌧. The dam burst because nobody had cleared its spillway. The sign read {MARKUP}."
FERRY = "Ines ran the ferry.\nShe sold it when the bridge opened."
CAUSE = "The dam burst because nobody had cleared its spillway."


def row(passage, question, answer="", skill=None, **more):
    return {"passage": passage, "question": question, "answer": answer, "skill": skill, **more}


OLD = [
    row(DAM, "What did dam burst?", "nobody had cleared its spillway", "analyze"),
    row(DAM, f"What is {MARKUP}?", "the sign", "remember"),
    row(FERRY, "Who ran the ferry?", "Ines", "remember"),
]
NEW = [
    row(FERRY, "Who ran the ferry?", "Ines", "remember"),
    row(DAM, "What bore the <b>odd</b> words?", "the sign", "remember"),
    row(
        DAM,
        "Why did the dam burst?",
        "nobody had cleared its spillway",
        "analyze",
        knowledge=f"A spillway lets water out. {MARKUP}",
        evidence_start=DAM.index(CAUSE),
        evidence_end=DAM.index(CAUSE) + len(CAUSE),
    ),
]


def write_systems(folder, **systems):
    systems = systems or {"oldsystem": OLD, "newsystem": NEW}
    return [str(write_rows(folder / f"{name}.jsonl", rows)) for name, rows in systems.items()]


def make_study(folder, tasks=(), sample=None, seed=None, **systems):
    folder.mkdir(exist_ok=True)
    request = Request(write_systems(folder, **systems), tasks, sample, seed)
    return open_study(folder / "review.db", request, Tally())


def number_of(store, task, question):
    """The item of `task` that shows `question`."""
    (number,) = (
        number
        for number, item in store.items.items()
        if item.task == task and any(side.question == question for side in item.shown.sides)
    )
    return number


def side_of(item, system):
    return "ab"[[origin.system for origin in item.origins].index(system)]


@contextmanager
def serving(store):
    with listen("127.0.0.1", 0) as listener:
        server = StudyServer(store, listener)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield server
        finally:
            server.should_exit = True
            thread.join()
