"""Scores on held-out groups, for one recipe or a grid of them."""
