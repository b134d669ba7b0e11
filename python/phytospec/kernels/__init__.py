"""The fast backend: plain functions on arrays with bands last.

Functions that transform spectra take any leading shape and any strides, and never change their
input. float32 and float64 stay as they are. Integers of up to 16 bits become float32, and wider
ones float64. A NaN spoils at most the spectrum that holds it.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
