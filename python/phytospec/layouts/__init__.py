"""Samples that are more than one spectrum: a series of days, a plant's image, or a patch."""
