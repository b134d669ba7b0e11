"""The search behind the `auto` recipe: many ridge models, scored on held-out groups and blended."""
