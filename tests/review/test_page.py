import json

import pytest

from skillqg.review.desk import Desk
from skillqg.review.tasks import Task
from tests.browser import browser, page  # noqa: F401
from tests.review.studies import DAM, MARKUP, NEW, make_study, number_of, serving

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def tab(page, monkeypatch):  # noqa: F811
    monkeypatch.delenv("SKILLQG_API_KEY", raising=False)
    return page


def sign_in(tab, name):
    tab.get_by_label("Your name").fill(name)
    tab.keyboard.press("Enter")


def reaches(tab, heading):
    expect(tab.locator("h1")).to_have_text(heading)


def press(tab, *keys):
    for key in keys:
        tab.keyboard.press(key)


def test_a_rater_works_by_keyboard_and_markup_stays_text(tab, tmp_path):
    store = make_study(tmp_path, [Task.COMPARE, Task.KNOWLEDGE])
    with serving(store) as server:
        tab.goto(server.url)
        sign_in(tab, "One")
        reaches(tab, "Compare 1 of 2")
        assert tab.locator(".passage p").text_content() == DAM
        press(tab, "1", "Enter", "Enter")
        expect(tab.get_by_role("status")).to_have_text("An answer is missing")
        tab.reload()
        expect(tab.locator("[aria-pressed=true] b")).to_have_text(["A"])
        press(tab, "w", "d", "ArrowRight")
        reaches(tab, "Compare 2 of 2")
        press(tab, "ArrowLeft")
        expect(tab.locator("[aria-pressed=true] b")).to_have_text(["A", "Tie", "B"])
        press(tab, "ArrowRight")
        reaches(tab, "Compare 2 of 2")
        press(tab, "3", "e", "a", "Enter")
        reaches(tab, "Compare is finished")
        press(tab, "Enter")
        expect(tab.locator(".knowledge")).to_contain_text(MARKUP)
        assert tab.locator("main img, main script").count() == 0
        expect(tab.locator("nav button")).to_have_text(["Compare 2/2", "Knowledge 0/1", "Settle"])
    assert store.judgements() == {
        1: {"one": dict(grammaticality="a", answerability="tie", relevance="b")},
        2: {"one": dict(grammaticality="b", answerability="b", relevance="a")},
    }
    press(tab, "1")
    expect(tab.get_by_role("alert")).to_contain_text("The server does not answer")
    expect(tab.get_by_role("status")).to_have_text("Not saved")
    assert tab.locator("[aria-pressed=true]").count() == 0


def test_evidence_settling_and_the_report_on_a_phone(tab, tmp_path):
    store = make_study(tmp_path, [Task.SKILL], **{"<i>new": NEW[2:]})
    number, other = number_of(store, "skill", NEW[2]["question"]), Desk(store, "<u>two</u>")
    other.judge(number, "evidence", [0, 1])
    other.judge(number, "skill", "evaluate")
    tab.set_viewport_size({"width": 340, "height": 700})

    def fits():
        return tab.evaluate("() => document.documentElement.scrollWidth <= innerWidth")

    with serving(store) as server:
        tab.goto(server.url)
        sign_in(tab, "one")
        tab.get_by_role("button", name="Analyze").click()
        tab.get_by_role("button", name="Next →").click()
        expect(tab.get_by_role("status")).to_have_text("Mark the evidence first")
        press(tab, "Tab", "Space", "Tab", "Space")
        tab.get_by_role("checkbox", name="Rain fell").click()
        expect(tab.get_by_role("checkbox", checked=True)).to_have_text([DAM.split(". ")[1] + "."])
        assert fits()
        tab.get_by_role("button", name="Settle").click()
        tab.get_by_role("button", name="Begin settling").click()
        expect(tab.locator(".options small")).to_have_text(["one", "<u>two</u>"])
        expect(tab.locator("mark")).to_have_count(2)
        press(tab, "3", "ArrowRight")
        reaches(tab, "Nothing is left to settle")
        tab.goto(server.report_url)
        accuracy = tab.get_by_role("group", name="Skill accuracy")
        expect(accuracy).to_contain_text("<i>new100.0% [21, 100]")
        assert fits() and tab.url == server.url
        with tab.expect_download() as download:
            tab.get_by_role("button", name="Download JSON").click()
        tab.get_by_title("Change rater").click()
        sign_in(tab, "three")
        expect(tab.locator("nav button")).to_have_text(["Skill 0/1", "Settle"])
    assert json.loads(download.value.path().read_text())["skill"]["<i>new"][
        "evidence_f1"
    ] == pytest.approx(5 / 6)


def test_the_page_asks_for_the_key(tab, tmp_path, monkeypatch):
    monkeypatch.setenv("SKILLQG_API_KEY", "a-key-for-the-raters")
    with serving(make_study(tmp_path, [Task.QUALITY])) as server:
        tab.goto(server.url)
        tab.get_by_label("Key").fill("wrong")
        press(tab, "Enter")
        expect(tab.get_by_role("alert")).to_have_text("That key was not accepted.")
        tab.get_by_label("Key").fill("a-key-for-the-raters")
        press(tab, "Enter")
        sign_in(tab, "one")
        reaches(tab, "Quality 1 of 5")
