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


def open_map(page, url):
    page.goto(url)
    expect(page.locator(".js-plotly-plot")).to_have_count(2)
    maps = page.locator(".heatmap canvas")
    expect(maps).to_have_count(6)
    return maps.all()


def place(canvas, ratio, acceptance):
    box = canvas.bounding_box()
    width, height = box["width"] - 46 - 52, box["height"] - 8 - 44
    return {"x": 46 + (ratio - 0.005) * width, "y": 8 + (1.005 - acceptance) / 1.01 * height}


def colour(canvas, ratio, acceptance):
    read = "(canvas, {x, y}) => [...canvas.getContext('2d').getImageData(x, y, 1, 1).data]"
    return canvas.evaluate(read, place(canvas, ratio, acceptance))[:3]


@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [
        (0.5, 0.3, {"preset": "custom", "drafter_ms": "14.7", "acceptance": "0.3"}),
        (33.4 / 49.6, 0.87, {"preset": "phi3-14b-alpaca"}),
    ],
    ids=["cell", "preset"],
)
def test_a_click_on_the_map_opens_the_race(page, app_url, x, y, expected):
    first = open_map(page, f"{app_url}/map?servers=12")[0]
    first.click(position=place(first, x, y))
    expect(page.locator(".track")).to_have_count(4)
    expect(page).to_have_url(re.compile(f"preset={expected['preset']}"))
    assert query(page).items() >= {**expected, "servers": "12"}.items()


def test_colours_are_centred_on_one_and_the_pairs_are_marked(page, app_url):
    maps = open_map(page, f"{app_url}/map?servers=12&target_ms=40&drafter_ms=10&acceptance=0.8")
    si = maps[0]  # SI is level with Plain where the ratio equals the acceptance.
    assert colour(si, 0.5, 0.5) == pytest.approx([0xF1, 0xF1, 0xEF], abs=2)
    slower, faster = colour(si, 0.6, 0.5), colour(si, 0.4, 0.5)
    assert slower[0] > slower[2] + 10 and faster[2] > faster[0] + 10
    si.hover(position=place(si, 0.6, 0.2))
    expect(page.get_by_role("tooltip")).to_contain_text("Speed-up 0.750×")
    for each in maps:
        assert colour(each, 0.25, 0.8) == [255, 255, 255]
        assert colour(each, 33.4 / 49.6, 0.87) == [0x1B, 0x23, 0x30]


def test_the_map_downloads_as_csv_and_each_panel_as_a_picture(page, app_url):
    open_map(page, f"{app_url}/map?servers=12")
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    assert len(download.value.path().read_text().splitlines()) == 1 + 100 * 101
    with page.expect_download() as download:
        page.locator(".heatmap button").nth(2).click()
    assert download.value.suggested_filename == "dsi-over-si-sp-12.png"
    assert download.value.path().read_bytes().startswith(b"\x89PNG")
