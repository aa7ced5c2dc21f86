import pytest
from hypothesis import settings

from dsi_core.cli.main import main

# Seeded, and never timed: a slow machine must not fail a property.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def dsi(capsys):
    """Runs the command line in this process, and returns its status, output and errors."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run
