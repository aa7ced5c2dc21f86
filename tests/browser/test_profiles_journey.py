import re

from playwright.sync_api import expect
from reader_samples import VLLM_LOG, vllm

from dsi_core import Profile


def test_files_are_dropped_edited_saved_and_raced(page, app_url):
    page.goto(f"{app_url}/profiles")
    texts = {"a.json": vllm("big"), "b.json": vllm("small", 3), "c.log": VLLM_LOG, "d.json": "{"}
    page.locator("input[type=file]").set_input_files(
        [{"name": n, "mimeType": "text/plain", "buffer": t.encode()} for n, t in texts.items()]
    )
    expect(page.get_by_text("Not read")).to_be_visible()
    expect(page.get_by_text("Simulated from measured latencies")).to_be_visible()
    expect(page.locator("[data-test-script-state=notRunning]")).to_be_attached()

    # The table is a canvas: walk from the target's role to its per-token latency.
    table = page.locator(".st-key-profiles-editor [data-testid=stDataFrame]")
    expect(table.locator("td", has_text="big")).to_be_attached()
    table.click(position={"x": 30, "y": 50})
    selected = table.locator("td[aria-selected=true]")
    for key, cell in (("ArrowRight", "Target"), ("ArrowRight", "big"), ("Enter", "25.5")):
        expect(selected).to_have_text(cell)
        page.keyboard.press(key, delay=150)
    expect(page.locator("#portal input")).to_have_value("25.5")
    page.locator("#portal input").fill("40")
    page.keyboard.press("Enter", delay=150)
    expect(page.get_by_text("Simulated from entered latencies")).to_be_visible()
    expect(page.locator("[data-test-script-state=notRunning]")).to_be_attached()

    with page.expect_download() as download:
        page.get_by_role("button", name="Save profile").click()
    assert Profile.from_json(download.value.path().read_text()).target.tpot_ms == 40

    page.get_by_role("button", name="Race this pair").click()
    expect(page).to_have_url(re.compile(r"\d/\?.*target_ms=40&"))
    page.get_by_role("link", name="Profiles").first.click()
    expect(page.get_by_text("From: c.log")).to_be_visible()

    page.get_by_role("button", name="Plan GPUs").click()
    expect(page).to_have_url(re.compile(r"/plan\?.*target_ms=40&"))
    expect(page.get_by_text("Every layout that fits")).to_be_visible()
