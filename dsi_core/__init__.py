"""Simulate, analyse and run Distributed Speculative Inference.

The names exported here are the public API, and docs/api.md shows them in use.
Modules below this one are internal and may change in any release.
"""

from .analysis.comparison import compare, simulate
from .errors import InputError
from .presets import load_preset
from .profile import ModelLatency, Profile
from .scenario import Scenario
from .schedule import Algorithm
from .trace import Trace

__all__ = [
    "Algorithm",
    "InputError",
    "ModelLatency",
    "Profile",
    "Scenario",
    "Trace",
    "compare",
    "load_preset",
    "simulate",
]
