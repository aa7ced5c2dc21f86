"""The `dsi` command."""
