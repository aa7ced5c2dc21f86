"""Live mode's refusals. Runs that succeed are tested in a browser."""

from importlib.resources import files

import pytest
from streamlit.testing.v1 import AppTest

from dsi_core.live.checkpoints import Download


@pytest.fixture
def live(monkeypatch):
    def open_live(hosting='{"allowed_models": null}'):
        monkeypatch.setenv("DSI_HOSTING", hosting)
        app = AppTest.from_file(str(files("dsi_app") / "streamlit_app.py"), default_timeout=60)
        app.session_state["mode"] = "Live"
        return app.run()

    return open_live


def test_an_unknown_model_gets_one_message_and_settings_stay(live):
    app = live()
    app.selectbox("live-pair").select("Other models…").run()
    app.text_input("live-target").set_value("no such/model!")
    app.text_input("live-drafter").set_value("nor this!")
    app.number_input("live-tokens").set_value(40).run()
    app.button("live-start").click().run()
    assert not app.exception
    assert ["no such" in error.value for error in app.error] == [True]
    assert app.number_input("live-tokens").value == 40


def test_a_download_waits_for_consent_and_shows_its_size(live, monkeypatch):
    pending = [Download("some/model", {"model.safetensors": 1_230_000_000})]
    monkeypatch.setattr("dsi_app.live.runner.pending_downloads", lambda _: pending)
    app = live()
    app.button("live-start").click().run()
    assert app.button("live-download").label == "Download 1.23 GB and run"
    assert app.session_state["live-slot"].ticket is None


def test_a_hosted_server_offers_only_listed_models(live):
    assert "offers no real models" in live('{"allowed_models": []}').info[0].value
    app = live('{"allowed_models": ["a/big", "a/small"]}')
    assert [box.options for box in app.selectbox[:2]] == [["a/big", "a/small"]] * 2
    assert "Target" not in [field.label for field in app.text_input]
