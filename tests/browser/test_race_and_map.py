import re
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect


def query(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def test_the_timeline_is_on_the_first_screen_and_moves(page, app_url):
    page.set_viewport_size({"width": 1400, "height": 900})
    page.goto(app_url)
    expect(page.get_by_role("heading", name="faster than SI")).to_be_visible()
    expect(page.locator(".track")).to_have_count(4)
    expect(page.locator(".track").last).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Go to the start").click()
    playhead = page.locator(".playhead")
    start = playhead.bounding_box()["x"]
    page.get_by_role("button", name="Play", exact=True).click()
    expect(page.locator(".track .score").last).to_have_text(re.compile(r"^[1-9]\d\D"))
    assert playhead.bounding_box()["x"] > start


def test_a_click_on_a_token_goes_into_the_link_and_can_be_reset(page, app_url):
    page.goto(f"{app_url}/?tokens=10")
    strip = page.locator(".strip").nth(2)
    expect(page.get_by_role("button", name="Trace (JSON)")).to_be_visible()
    strip.click(position={"x": 8, "y": strip.bounding_box()["height"] / 2})
    expect(page).to_have_url(re.compile("flips=1"))
    page.get_by_role("button", name="Reset flips").click()
    expect(page).not_to_have_url(re.compile("flips"))


def test_real_costs_are_refined_in_steps_that_end(page, app_url):
    page.goto(f"{app_url}/?link_ms=2&tokens=20")
    label = page.get_by_text(re.compile(r"mean of \d+ runs"))
    expect(label).to_contain_text("refining")
    first = label.inner_text()
    expect(label).not_to_contain_text("refining")
    first_runs, last_runs = (int(re.search(r"\d+", t)[0]) for t in (first, label.inner_text()))
    assert last_runs > first_runs


@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [
        (0.5, 0.3, {"preset": "custom", "drafter_ms": "14.7", "acceptance": "0.3"}),
        (33.4 / 49.6, 0.87, {"preset": "phi3-14b-alpaca"}),
    ],
    ids=["cell", "preset"],
)
def test_a_click_on_the_map_opens_the_race(page, app_url, x, y, expected):
    page.goto(f"{app_url}/map?servers=12")
    expect(page.locator(".hm image")).to_have_count(6)
    area = page.locator(".nsewdrag").first
    area.hover()
    box = area.bounding_box()
    across, down = (x - 0.005) * box["width"], (1.005 - y) / 1.01 * box["height"]
    page.mouse.click(box["x"] + across, box["y"] + down)
    expect(page.locator(".track")).to_have_count(4)
    expect(page).to_have_url(re.compile(f"preset={expected['preset']}"))
    assert query(page).items() >= {**expected, "servers": "12"}.items()


def test_the_own_pair_is_marked_at_its_cell_on_every_map(page, app_url):
    page.goto(f"{app_url}/map?servers=12&target_ms=40&drafter_ms=10&acceptance=0.8")
    expect(page.locator(".hm image")).to_have_count(6)
    places = page.locator(".svg-container:has(.hm)").evaluate_all(
        """(maps) => maps.map((map) => {
          const star = getComputedStyle(map, "::after"), box = map.getBoundingClientRect();
          const area = map.querySelector(".nsewdrag").getBoundingClientRect();
          const x = (box.x + parseFloat(star.left) - area.x) / area.width;
          const y = (box.y + parseFloat(star.top) - area.y) / area.height;
          return [0.005 + x, 1.005 - 1.01 * y];
        })"""
    )
    assert places == [pytest.approx([0.25, 0.8], abs=0.006)] * 6


def test_the_map_downloads_as_csv(page, app_url):
    page.goto(f"{app_url}/map?servers=12")
    expect(page.locator(".hm image")).to_have_count(6)
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    assert len(download.value.path().read_text().splitlines()) == 1 + 100 * 101
