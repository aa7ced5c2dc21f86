"""The flags that `estimate` and `plan` share."""

import sys
from collections.abc import Iterable
from typing import Annotated

import typer

from .output import printable

MODEL_METAVAR = "NAME|HUB_ID|config.json"

Gpu = Annotated[
    str | None,
    typer.Option(
        metavar="ID",
        help="Such as h100 or rtx-4090; this-machine; or GB,GB/s,TFLOPS. By default a100-80gb.",
    ),
]
Engine = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="vllm (the default), transformers, llama.cpp or gpt-fast."),
]
Dtype = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="bfloat16 (the default), float16, int8, int4 or float32."),
]
Interconnect = Annotated[
    str | None,
    typer.Option(metavar="ID", help="nvlink, pcie or ethernet. By default the GPU's usual one."),
]
Context = Annotated[int | None, typer.Option(help="Tokens in the KV cache. By default 1024.")]
Batch = Annotated[int | None, typer.Option(help="Sequences in each pass. By default 1.")]


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(f"Warning: {printable(warning)}", file=sys.stderr)
