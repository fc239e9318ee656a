"""A page in real Chromium. Import the fixtures into a test module to use them."""

import shutil

import pytest

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_QUIET)


@pytest.fixture
def page(browser):
    """Fails the test if the page throws, opens a dialog or asks another host for anything."""
    faults = []
    with browser.new_context() as context:
        opened = context.new_page()
        opened.on("pageerror", lambda error: faults.append(error))
        opened.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        ours = ("http://127.0.0.1", "blob:", "data:", "file:")
        opened.on("request", lambda sent: sent.url.startswith(ours) or faults.append(sent.url))
        yield opened
    assert not faults
