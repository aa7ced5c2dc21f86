"""Presets, catalogues and examples, installed as `dsi_assets`."""
