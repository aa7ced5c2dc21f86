"""The lesson: what each step promises must be what its scene does."""

import csv

import pytest
from scenes import DATA
from streamlit.testing.v1 import AppTest

from dsi_app.learn import paper
from dsi_app.learn.findings import FINDINGS
from dsi_app.learn.lesson import lesson
from dsi_app.learn.scenes import stage

STEPS = {step.id: step for step in lesson().steps}


def learn_page():
    from dsi_app import state
    from dsi_app.views import learn

    state.open_link()
    learn.render()
    state.show_problems()
    state.write_link()


def visit(**query):
    app = AppTest.from_function(learn_page, default_timeout=60)
    app.query_params.update(query)
    assert not app.run().exception
    return app


def text(app):
    return " ".join(markdown.value for markdown in app.markdown)


def totals(step_id, setting=None, flips=()):
    return stage(STEPS[step_id], setting, flips).totals_ms


def test_next_leads_through_all_nine_steps():
    app, titles = visit(), []
    while True:
        assert not app.exception and not app.error
        titles.append(app.subheader[0].value)
        onwards = [button for button in app.button if button.label.startswith("Next")]
        if not onwards:
            break
        onwards[0].click().run()
    assert titles == [step.title for step in STEPS.values()]
    assert len(titles) == 9
    assert "| 1.92× | 1.36× | 1.36× |" in text(app)


@pytest.mark.parametrize("step", STEPS.values(), ids=list(STEPS))
def test_a_finding_follows_its_scene(step):
    ends = (step.knob.values[0], step.knob.values[-1]) if step.knob else (None, None)
    scenes = stage(step, ends[0]), stage(step, ends[1], flips=() if step.knob else (2,))
    assert len({FINDINGS[step.id](scene) for scene in scenes}) == 2


def test_the_knob_changes_the_finding_and_the_link_keeps_it():
    app = visit(step="3")
    assert "slower than Plain" in text(app)
    app.slider[0].set_value(4).run()
    assert "faster than Plain" in text(app)
    assert text(visit(**app.query_params)) == text(app)


@pytest.mark.parametrize("bad", [{"step": "10"}, {"try": "x"}, {"try_flips": "3,-1"}])
def test_a_bad_value_in_a_link_is_named(bad):
    (error,) = visit(**bad).error
    assert f"{next(iter(bad))}=" in error.value.replace("\\", "")


def test_si_breaks_even_where_the_finding_says():
    assert "drafter of 10.5 ms" in FINDINGS["slower"](stage(STEPS["slower"], 16))
    quick, slow = totals("slower", 10), totals("slower", 11)
    assert quick["si"] < quick["plain"] == slow["plain"] < slow["si"]


def test_each_server_helps_until_there_are_enough():
    one, two, three, four, five = (totals("servers", count)["dsi"] for count in range(1, 6))
    assert one > two > three > four == five


def test_slow_cancellation_costs_dsi_its_lead():
    slow, instant = totals("hardware", STEPS["hardware"].knob.default), totals("hardware", 0)
    assert slow["dsi"] > slow["si"] == instant["si"] > instant["dsi"]


def test_no_wrong_word_reaches_the_text():
    step = STEPS["lossless"]
    for run in stage(step, None, flips=(1, 2, 6)).trace.runs:
        assert [commit.text for commit in run.commits] == [right for right, _ in step.words]
    assert step.words[0][1] in {span.text for span in run.spans}


def test_the_papers_table_has_the_exact_expectations():
    for expected in csv.DictReader((DATA / "paper-expectations.csv").read_text().splitlines()):
        row = paper.rows()[expected["id"]]
        assert row.recomputed == pytest.approx(float(expected["expected_dsi_over_si"]), abs=6e-4)
        assert row.limit == pytest.approx(float(expected["limit_over_si"]), abs=6e-4)
    assert "1.19–1.39× here, and 9 of its 10" in paper.explanation()
