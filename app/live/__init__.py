"""Live runs in the app. The engine itself is in another process."""
