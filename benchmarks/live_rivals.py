"""transformers' own `generate`, plain and assisted, in a process of its own with every core."""

from functools import cache
from time import perf_counter
from typing import Any


@cache
def _load(model: str) -> Any:
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers.AutoModelForCausalLM.from_pretrained(model, dtype=torch.float32)


def generate(
    target: str, prompt: list[int], tokens: int, assistant: str | None = None, drafts: int = 0
) -> tuple[list[int], float]:
    """The new ids and the milliseconds. With `drafts` at 0, an assistant keeps its defaults."""
    import torch

    model, options = _load(target), {}
    if assistant:
        drafter = options["assistant_model"] = _load(assistant)
        drafter.generation_config.num_assistant_tokens = drafts or None
        drafter.generation_config.num_assistant_tokens_schedule = "constant" if drafts else None
    ids = torch.tensor([prompt])
    start_s = perf_counter()
    output = model.generate(
        ids, attention_mask=torch.ones_like(ids), max_new_tokens=tokens, do_sample=False, **options
    )
    return output[0, len(prompt) :].tolist(), (perf_counter() - start_s) * 1000
