"""Readers of the latency files that people have."""
