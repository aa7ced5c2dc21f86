"""Estimates from model shapes and GPU datasheets."""
