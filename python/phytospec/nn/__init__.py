"""Flax NNX networks and their one trainer.

`catalogue`, `stage`, `lowering`, `feed` and `schedule` can be imported without loading JAX.
"""
