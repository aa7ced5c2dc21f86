"""The live engine: schedulers driven by wall time and real workers."""
