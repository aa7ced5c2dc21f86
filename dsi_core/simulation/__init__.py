"""The discrete-event simulator: schedulers driven by virtual time."""
