import os

import pytest
from playwright.sync_api import expect
from serving import chromium, find_chromium, served

TIMEOUT_MS = 60_000
expect.set_options(timeout=TIMEOUT_MS)


@pytest.fixture(scope="session")
def browser():
    if find_chromium() is None:
        refuse = pytest.fail if os.getenv("CI") else pytest.skip
        refuse("NO BROWSER: the app's pages and player are UNTESTED. Install Chromium.")
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def app_url(browser):
    with served() as (url, _):
        yield url


@pytest.fixture
def page(browser):
    """A clean browser profile. A script error on the page fails the test."""
    context = browser.new_context(viewport={"width": 1400, "height": 1000})
    context.set_default_timeout(TIMEOUT_MS)
    opened, errors = context.new_page(), []
    opened.on("pageerror", lambda error: errors.append(error))
    yield opened
    context.close()
    assert not errors
