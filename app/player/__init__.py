"""The animated timeline."""
