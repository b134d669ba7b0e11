"""Simulated leaves, as a camera would record them, for the demo, tests and benchmarks."""

from phytospec.simulate.camera import Camera
from phytospec.simulate.leaf import Leaf, grow_leaf
from phytospec.simulate.plates import write_plates
from phytospec.simulate.trial import write_trial

__all__ = ["Camera", "Leaf", "grow_leaf", "write_plates", "write_trial"]
