"""Recipes: the steps from spectra to an answer, as TOML data or as scikit-learn estimators."""

from phytospec.training.recipes.files import built_in_recipes
from phytospec.training.recipes.recipe import Recipe, load_recipe

__all__ = ["Recipe", "built_in_recipes", "load_recipe"]
