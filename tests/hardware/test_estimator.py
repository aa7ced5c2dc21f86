from statistics import median

import pytest

from dsi_core import InputError, Profile
from dsi_core.hardware import calibration, devices
from dsi_core.hardware.catalogue import rows
from dsi_core.hardware.deployment import Deployment
from dsi_core.hardware.engines import DTYPE_BITS, engines
from dsi_core.hardware.models import find_model, models, suggested_drafters, tokenizer_warning

PUBLISHED = calibration.published()


def server(target="Llama-3.1-8B", **choices):
    return Deployment.of(target=target, **choices).target_server


def sizes(latencies):
    return sorted(abs(latency.error()) for latency in latencies)


@pytest.mark.parametrize("row", rows("models.csv"), ids=lambda row: row["name"])
def test_a_shape_has_its_published_parameter_count(row):
    billions = models()[row["name"]].shape.parameters / 1e9
    assert billions == pytest.approx(float(row["published_billions"]), rel=0.01)
    assert row["shape_source"] and row["count_source"]


def test_the_shipped_constants_are_what_the_fit_gives():
    fitted = [latency for latency in PUBLISHED if latency.is_fitted]
    for engine in engines().values():
        assert calibration.fit(engine, fitted) == engine


def test_each_fitted_latency_is_predicted_without_itself():
    errors = [abs(error) for error in calibration.left_out_errors()]
    assert median(errors) < 0.10 and max(errors) < 0.25


def test_the_fit_carries_over_to_other_models():
    checks = [latency for latency in PUBLISHED if not latency.is_fitted]
    assert median(sizes(checks)) < 0.10
    full = [latency for latency in checks if DTYPE_BITS[latency.server.dtype] == 16]
    # The one miss, which docs/hardware.md names.
    misses = [latency.server for latency in full if abs(latency.error()) > 0.25]
    assert [(miss.engine.name, miss.device.id) for miss in misses] == [("llama.cpp", "a100-80gb")]


@pytest.mark.parametrize(("engine", "ratio"), [("vllm", 0.27), ("transformers", 0.85)])
def test_a_small_model_is_far_slower_than_its_bytes_say(engine, ratio):
    small, large = (server(name, engine=engine) for name in ("Qwen2.5-0.5B", "Qwen2.5-7B"))
    assert small.weights_gb / large.weights_gb < 0.07
    assert small.pass_ms() / large.pass_ms() == pytest.approx(ratio, abs=0.02)


def test_memory_is_weights_and_cache():
    loaded = server(context=8192, batch=4)
    assert loaded.weights_gb == pytest.approx(16.06, abs=0.01)
    assert loaded.kv_cache_gb == pytest.approx(4 * 8192 * 131_072 / 1e9)
    assert server(tensor_parallel=2).weights_gb == pytest.approx(8.03, abs=0.01)


def test_a_sliding_window_and_a_single_kv_head_shape_the_cache():
    gemma = [server("Gemma-2-9B", context=context).kv_cache_gb for context in (4096, 8192)]
    assert gemma[1] / gemma[0] == pytest.approx(1.5)
    whole, split = (server("StarCoder-15B", tensor_parallel=n).kv_cache_gb for n in (1, 4))
    assert whole == split


@pytest.mark.parametrize(
    "dearer", [{"context": 30_000}, {"batch": 32}, {"gpu": "l4"}, {"dtype": "fp32"}]
)
def test_more_work_or_less_hardware_takes_longer(dearer):
    assert server(**dearer).pass_ms() > server().pass_ms() > server(dtype="4").pass_ms()


def test_a_slow_link_eats_the_gain_of_a_split():
    times = [server(tensor_parallel=8, interconnect=i).pass_ms() for i in devices.interconnects()]
    assert times[0] < times[1] < server().pass_ms() < times[2]


def test_experts_make_one_token_cheap_and_wide_passes_dear():
    sparse, dense = server("Qwen3-30B-A3B"), server("Qwen3-32B")
    assert sparse.pass_ms() < dense.pass_ms() / 4
    assert sparse.pass_ms(8) / sparse.pass_ms() > 2 > 1.1 > dense.pass_ms(8) / dense.pass_ms()


def test_a_misfit_names_remedies_that_work():
    large = server("Llama-3.1-70B")
    assert not large.fits
    assert "over 2 GPUs" in large.misfit() and "int8" in large.misfit()
    assert large.replace(tensor_parallel=2).fits and large.replace(dtype="int8").fits
    assert "lower the context" in server(gpu="l4", context=100_000).misfit()


def test_an_estimate_is_an_ordinary_profile():
    profile = Deployment.of(target="lmsys/vicuna-7b-v1.3", drafter="vicuna 68m").profile()
    assert Profile.from_json(profile.to_json()) == profile
    assert (profile.source, profile.acceptance) == ("estimated", 0.59)
    assert profile.target.ttft_ms > profile.target.pass_ms(8) > profile.target.tpot_ms


def test_drafters_are_suggested_and_strangers_flagged():
    target = find_model("Qwen2.5-3B-Instruct")
    assert [model.name for model in suggested_drafters(target)] == ["Qwen2.5-0.5B", "Qwen2.5-1.5B"]
    assert tokenizer_warning(target, find_model("qwen2.5-0.5b")) is None
    assert "Use Qwen2.5-0.5B" in tokenizer_warning(target, find_model("gpt2"))
    # Vocabularies of one size do not make one tokenizer.
    assert "does not share" in tokenizer_warning(
        *map(find_model, ("StarCoder-15B", "SmolLM2-135M"))
    )


def test_choices_survive_as_text():
    unlisted = find_model("gpt2").replace(name="a@b, c", tokenizer="", hub_id="")
    chosen = Deployment.of(target=unlisted, gpu="80,2000,300", drafter_device="cpu", batch=3)
    assert Deployment.of(**chosen.as_text()) == chosen


def test_this_machine_names_its_gpu_or_asks_for_figures():
    assert devices.identify_gpu("NVIDIA A100-SXM4-80GB, 81920").bandwidth_gb_s == 2039
    assert devices.identify_gpu("NVIDIA L40S, 46068").memory_gb == 48
    for slower in ("NVIDIA H100 PCIe, 81559", "NVIDIA GeForce RTX 4090 Laptop GPU, 16376"):
        with pytest.raises(InputError, match="custom device"):
            devices.identify_gpu(slower)


def test_this_machine_without_a_gpu_is_its_cpu(monkeypatch):
    monkeypatch.setenv("PATH", "")
    machine = devices.this_machine.__wrapped__()
    assert machine.is_cpu and machine.source.startswith("measured")
