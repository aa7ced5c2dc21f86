"""The entry point. Commands import what is heavy inside their bodies, so that all start fast."""

import sys

import typer
from pydantic import ValidationError

from ..errors import EngineError, InputError, explain
from . import estimate, measure, plan, profile_show, run, serve, simulate, sweep
from .usage import invoke

cli = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
cli.command()(serve.app)
cli.command()(simulate.simulate)
cli.command()(run.run)
cli.command()(sweep.sweep)
cli.command()(estimate.estimate)
cli.command()(plan.plan)

profile = typer.Typer(help="Read and measure latency profiles.")
profile.command()(profile_show.show)
profile.command()(measure.measure)
cli.add_typer(profile, name="profile")


@cli.callback(invoke_without_command=True)
def _root(context: typer.Context) -> None:
    """See, simulate and run Distributed Speculative Inference. Alone, it serves the app."""
    if context.invoked_subcommand is None:
        serve.app()


def main(arguments: list[str] | None = None) -> None:
    try:
        invoke(cli, arguments)
    except (InputError, ValidationError, EngineError) as error:
        print(f"Error: {explain(error)}", file=sys.stderr)
        sys.exit(1 if isinstance(error, EngineError) else 2)
