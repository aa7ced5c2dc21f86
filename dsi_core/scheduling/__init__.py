"""One scheduler for each algorithm, with no clock, thread, tensor or I/O."""
