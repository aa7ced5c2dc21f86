import pytest
from reader_samples import CONSOLE, LLAMA_LOG, SAMPLES, VLLM_LOG, sglang, vllm

from dsi_core import InputError, ModelLatency, Profile
from dsi_core.readers.pairing import parse_profile


def paired(*texts):
    return parse_profile([("result", text.encode()) for text in texts])


def test_the_slower_model_is_the_target_and_a_warning_says_so():
    profile, [warning] = paired(vllm("small", 3), VLLM_LOG, vllm("big"))
    assert (profile.target.name, profile.drafter.name, profile.source) == (
        "big",
        "small",
        "measured",
    )
    assert profile.acceptance == pytest.approx(0.5)
    assert "the target is big" in warning


def test_a_plain_quiet_run_gives_latency_and_a_speculative_one_acceptance():
    profile, _ = paired(CONSOLE, vllm("big", 90, max_concurrency=8), vllm("big", 40), vllm("s", 3))
    assert (profile.target.tpot_ms, profile.acceptance) == (40, pytest.approx(0.5))


def test_stated_roles_hold_even_for_a_slow_drafter():
    profile, warnings = paired("role,model,tpot_ms\ndraft,a,30\ntarget,b,3\n,c,9\n")
    assert (profile.target.name, profile.drafter.name) == ("b", "a")
    assert "Of 3 runs" in warnings[0]


def test_unnamed_models_in_files_of_one_name_are_two_models():
    text = SAMPLES["optimum.json"][0]
    profile, _ = paired(text, text.replace("0.0255", "0.003"))
    assert (profile.target.tpot_ms, profile.drafter.tpot_ms) == (25.5, 3)


def test_acceptance_of_another_model_is_warned_of():
    _, warnings = paired(CONSOLE, vllm("other"), vllm("small", 3))
    assert "is for big, which is not a name in this pair" in warnings[-1]


def test_a_home_folder_stays_out_of_the_profile():
    assert "/home" not in paired(sglang(), vllm("small", 3))[0].to_json()


def test_acceptance_without_a_draft_length_is_not_used():
    profile, warnings = paired(vllm(), vllm("small", 3), LLAMA_LOG)
    assert profile.acceptance is None
    assert any("--draft-length" in warning for warning in warnings)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ([vllm()], "only one model"),
        ([VLLM_LOG], "no model"),
        ([vllm(), vllm("b", 9), vllm("c", 3)], "3 models.*--target N --drafter N"),
    ],
)
def test_an_unclear_pair_is_refused_with_the_remedy(texts, message):
    with pytest.raises(InputError, match=message):
        paired(*texts)


def test_a_saved_profile_opens_unchanged():
    target = ModelLatency(name=" /a\tb", tpot_ms=2, cancel_ms=1, samples_ms=range(1, 200))
    saved = Profile(target=target, drafter=target, pattern="101", link_ms=2, note="n", acceptance=0)
    assert paired(saved.to_json()) == (saved, [])
