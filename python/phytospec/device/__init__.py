"""The second runner: plans as jitted JAX programs. Only `choice` can be imported without JAX."""
