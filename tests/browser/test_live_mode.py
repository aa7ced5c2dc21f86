"""Live mode in a real browser, on real worker processes."""

import re

import pytest
import tiny
from playwright.sync_api import expect
from serving import served

SECRET = "<b>my **own** prompt</b>"


def open_live(page, url, workers="Real models"):
    page.goto(url)
    page.get_by_role("radio", name="Live").click()
    page.get_by_role("radio", name=workers).click()


@pytest.fixture
def second_page(browser):
    context = browser.new_context()
    context.set_default_timeout(60_000)
    yield context.new_page()
    context.close()


def test_real_models_race_and_a_visitor_sees_only_their_own_run(page, second_page, tmp_path):
    target, drafter = tiny.save(tmp_path / "t"), tiny.save(tmp_path / "d", noise=0.02)
    with served("--allow-model", target, "--allow-model", drafter) as (url, _):
        open_live(page, url)
        page.get_by_label("Prompt").fill(SECRET)
        page.get_by_role("button", name="Run").click()
        expect(page.get_by_role("button", name="Stop")).to_be_visible()
        expect(page.get_by_text("Identical output")).to_be_visible(timeout=180_000)
        ids = tiny.reference(target, f"<user>{SECRET}<reply>", 32)
        assert page.get_by_test_id("stCode").locator("code").text_content().strip() == (
            tiny.byte_tokenizer().decode(ids).strip()
        )
        open_live(second_page, url)
        expect(second_page.get_by_label("Prompt")).to_have_value(re.compile("Fibonacci"))
        expect(second_page.get_by_text("Identical output")).to_have_count(0)
        expect(second_page.get_by_text("Other models")).to_have_count(0)
        page.get_by_role("button", name="Simulate this run with 7 servers").click()
        expect(page).to_have_url(re.compile("servers=7"))
        expect(page.get_by_text("Latencies measured", exact=True)).to_be_visible()


def test_runs_queue_a_closed_tab_frees_its_run_and_stop_works(page, second_page, app_url):
    slow = f"{app_url}/?target_ms=1100&drafter_ms=300&servers=1"
    for visitor, status in ((second_page, "Running emulated"), (page, "number 1 in line")):
        open_live(visitor, slow, "Emulated")
        expect(visitor.get_by_text("wait instead of computing")).to_be_visible()
        visitor.get_by_role("button", name="Run").click()
        expect(visitor.get_by_text(status)).to_be_visible()
    second_page.close()
    expect(page.get_by_text("Running emulated")).to_be_visible()
    expect(page.locator("canvas").first).to_be_visible()
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_text("Stopped early")).to_be_visible()
