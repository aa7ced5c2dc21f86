"""Exact expectations, tuning and sweeps: a second opinion on the simulator."""
