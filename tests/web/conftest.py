import os

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.kit.site import AXE, find_chromium, launch, open_site
from tests.kit.waiting import PATIENCE_SECONDS

expect.set_options(timeout=PATIENCE_SECONDS * 1000)


def require_chromium():
    if not (find_chromium() and AXE.exists()) and not os.environ.get("CI"):
        pytest.skip("needs Chromium, and `npm install` for axe-core")


@pytest.fixture(scope="package")
def browser():
    """It ends with this folder, since no Trio test can run while Playwright's loop is open."""
    require_chromium()
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def site(browser, tmp_path):
    """A host whose bot, Ada, echoes what she is told."""
    with open_site(browser, tmp_path / "home") as opened:
        yield opened
