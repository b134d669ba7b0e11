"""Fitting a recipe."""
