"""One reader for each format. A reader yields nothing for a file that is not its own."""

from collections.abc import Callable, Iterator

from ..document import Document, Finding
from . import (
    aiperf,
    bench_serve,
    guidellm,
    llama_bench,
    llama_server,
    llmperf,
    ollama,
    optimum,
    prometheus,
    saved,
    table,
    vllm_log,
)

# The first to yield anything wins, so the particular go before the general.
READERS: dict[str, Callable[[Document], Iterator[Finding]]] = {
    "Saved profile": saved.read,
    "SGLang benchmark": bench_serve.read_sglang,
    "vLLM benchmark": bench_serve.read_vllm,
    "vLLM or SGLang console": bench_serve.read_console,
    "GuideLLM": guidellm.read,
    "LLMPerf": llmperf.read,
    "optimum-benchmark": optimum.read,
    "Ollama": ollama.read,
    "vLLM counters": prometheus.read,
    "vLLM log": vllm_log.read,
    "llama.cpp log": llama_server.read,
    "llama-bench": llama_bench.read,
    "GenAI-Perf or AIPerf": aiperf.read,
    "Table": table.read,
}
