"""Flax NNX networks and their one trainer.

`catalogue`, `stage`, `feed` and `schedule` can be imported without loading JAX.
"""
