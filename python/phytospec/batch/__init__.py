"""Mapping a whole study into a folder, here or on a cluster, and taking it up again."""
