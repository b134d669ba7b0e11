"""Grids: tables of pipelines to compare, as TOML data."""
