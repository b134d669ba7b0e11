"""Stages that describe fitted steps, the planner that merges them, and the C++ and JAX runners."""
