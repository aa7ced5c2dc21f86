from playwright.sync_api import expect


def test_hardware_chosen_on_plan_draws_both_charts_and_reaches_race(page, app_url):
    page.goto(f"{app_url}/plan?gpus=2")
    expect(page.locator(".js-plotly-plot")).to_have_count(2)
    expect(page.locator(".legendtext", has_text="Frontier")).to_be_visible()
    page.get_by_text("Hardware", exact=True).click()
    expect(page.get_by_text("Acceptance assumed")).to_be_visible()
    page.get_by_role("link", name="Race").click()
    cards = page.locator(".dsi-rack .card")
    expect(cards).to_have_count(5)
    expect(cards.last).to_contain_text("Llama-3.1-8B")
    bar, weights = (cards.last.locator(part).first.bounding_box() for part in (".bar", "i"))
    assert 0.19 < weights["width"] / bar["width"] < 0.21  # 16 of 80 GB.
