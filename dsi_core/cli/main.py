"""The entry point. Commands import what is heavy inside their bodies, so that all start fast."""

import sys

import typer
from pydantic import ValidationError

from ..errors import EngineError, InputError, explain
from . import serve

cli = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
cli.command("app")(serve.app)


@cli.callback(invoke_without_command=True)
def _root(context: typer.Context) -> None:
    """See, simulate and run Distributed Speculative Inference. Alone, it serves the app."""
    if context.invoked_subcommand is None:
        serve.app()


def main(arguments: list[str] | None = None) -> None:
    try:
        cli(arguments, prog_name="dsi")
    except (InputError, ValidationError, EngineError) as error:
        print(f"Error: {explain(error)}", file=sys.stderr)
        sys.exit(1 if isinstance(error, EngineError) else 2)
