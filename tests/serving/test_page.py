import json

import pytest

from tests.browser import browser, page  # noqa: F401
from tests.conftest import STORY
from tests.serving.conftest import DAM, KEY

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=60_000)

MARKUP = '<script>alert(1)</script> <img src=x onerror="alert(2)"> </p><b>bold</b> &amp;'
# Each wave is two units in JavaScript, and one in the service's offsets.
TEXT = f"The sign on the door said 🌊🌊🌊 {MARKUP} in red paint. {STORY}"


def write_questions(page, url, text=TEXT):  # noqa: F811
    page.goto(url)
    page.get_by_label("Text", exact=True).fill(text)
    page.get_by_label("Questions a passage").fill("3")
    page.keyboard.press("Enter")
    expect(page.locator("#progress")).to_have_text("3 questions from 1 passage")


def downloaded(page, format):  # noqa: F811
    page.get_by_role("button", name="Export").click()
    page.get_by_label("Format").select_option(format)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    return download.value.path().read_text(encoding="utf-8")


def test_reviewing_by_keyboard_survives_a_reload_and_exports(page, url):  # noqa: F811
    write_questions(page, url)
    passage, cards = page.locator(".passage"), page.locator(".card:visible")
    assert passage.text_content() == TEXT
    while not cards.first.evaluate("card => card === document.activeElement"):
        page.keyboard.press("Tab")
    first = cards.first.locator(".question").text_content()
    evidence = passage.locator("> mark").text_content()
    assert (
        passage.locator("mark mark").text_content() == cards.first.locator(".text").text_content()
    )
    assert passage.text_content() == TEXT

    for key in ("k", "ArrowDown", "r", "e"):
        page.keyboard.press(key)
    page.keyboard.press("Control+a")
    page.keyboard.type(f"Kara: {MARKUP}?")
    page.get_by_label("Wrong choices").fill("<i>no</i>\nneither")
    page.locator(".editor select").select_option("evaluate")
    page.get_by_label("Answer", exact=True).press("Enter")
    expect(page.get_by_role("button", name="Export 2 kept")).to_be_visible()

    page.reload()
    expect(cards.locator(".question")).to_have_text([first, f"Kara: {MARKUP}?"])
    expect(cards.last.locator(".label")).to_have_text("Sample answer")
    expect(cards.last.locator(".choices li")).to_have_count(3)
    assert page.locator("#work :is(script, img, b, i)").count() == 0
    kept, edited = map(json.loads, downloaded(page, "jsonl").splitlines())
    assert (kept["question"], kept["passage"]) == (first, TEXT)
    assert TEXT[kept["evidence_start"] : kept["evidence_end"]] == evidence
    assert set(edited["choices"]) == {edited["answer"], "<i>no</i>", "neither"}

    page.get_by_label("Show").select_option("rejected")
    expect(cards).to_have_count(1)


def test_asking_for_more_on_a_phone(page, url):  # noqa: F811
    page.set_viewport_size({"width": 360, "height": 700})
    write_questions(page, url)
    cards = page.locator(".card:visible")
    before = cards.locator(".question").all_text_contents()
    cards.first.get_by_role("button", name="Another").click()
    expect(page.locator("#progress")).to_contain_text("4 questions")
    replacement, *others = cards.locator(".question").all_text_contents()
    assert replacement not in before and others == before[1:]

    page.locator(".passage").evaluate(
        """passage => {
            passage.textContent = passage.textContent;
            const start = passage.textContent.indexOf("Gannet Rock");
            getSelection().setBaseAndExtent(passage.firstChild, start, passage.firstChild, start + 11);
        }"""
    )
    expect(page.get_by_label("Words to ask about")).to_have_value("Gannet Rock")
    page.get_by_role("button", name="Ask about it").click()
    expect(cards.last.locator(".text")).to_have_text("Gannet Rock")
    expect(cards.last.locator(".evidence")).to_be_visible()
    expect(cards.last.locator(".evidence")).to_contain_text("eleven years")

    grades = [float(each.split()[1]) for each in cards.locator(".grade").all_text_contents()]
    page.locator("#filter-grade").select_option("2")
    expect(cards).to_have_count(sum(grade <= 2 for grade in grades))
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_an_upload_goes_on_after_a_lost_connection_and_a_reload(page, url):  # noqa: F811
    page.goto(url)
    page.get_by_role("button", name="Write questions").click()
    expect(page.locator("#notice")).to_contain_text("Paste some text")
    content = f"Chapter 1\n\n{STORY}\n\nChapter 2\n\n{DAM}\n".encode()
    file = {"name": "<b>tales.txt", "mimeType": "text/plain", "buffer": content}
    page.get_by_label("Upload a document").set_input_files(file)
    page.get_by_label("Answers").select_option("3")
    page.route("**/v1/questions", lambda route: route.abort())
    page.get_by_role("button", name="Write questions").click()
    expect(page.locator("#notice")).to_contain_text("cannot be reached")
    expect(page.get_by_role("button", name="Continue")).to_be_visible()

    page.unroute("**/v1/questions")
    page.reload()
    expect(page.locator("#bar")).to_be_hidden()
    expect(page.locator("#title")).to_have_text("<b>tales")
    expect(page.locator(".reading h2")).to_contain_text(["Chapter 1", "Chapter 2"])
    expect(page.locator(".choices:visible").first.locator("li")).to_have_count(3)
    page.get_by_role("button", name="Keep all shown").click()
    assert "Chapter 1" in downloaded(page, "csv")


def test_the_page_asks_for_the_key(page, keyed_url):  # noqa: F811
    page.goto(keyed_url)
    field = page.get_by_label("API key", exact=True)
    field.fill("a-wrong-key")
    field.press("Enter")
    expect(page.locator("#key .fault")).to_have_text("That key was not accepted.")
    field.fill(KEY)
    field.press("Enter")
    page.get_by_label("Text", exact=True).fill(DAM)
    page.get_by_role("button", name="Write questions").click()
    expect(page.locator(".note")).to_have_text("No question about this passage passed the checks.")


def test_the_api_docs_need_no_other_site(page, url):  # noqa: F811
    page.goto(f"{url}/docs")
    expect(page.locator("[data-path='/v1/questions']")).to_be_visible()
