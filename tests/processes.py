"""Watching processes come and go."""

import time
from contextlib import suppress

import psutil


def eventually(condition, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def descendants(*titles, of=None):
    """The living ones whose command line holds one of the titles, or all of them."""
    found = []
    for process in psutil.Process(of).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            command = " ".join(process.cmdline())
            if command and any(title in command for title in titles or [""]):
                found.append(process)
    return found
