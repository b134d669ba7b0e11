"""Timing the main jobs on simulated data, on the machine at hand."""
