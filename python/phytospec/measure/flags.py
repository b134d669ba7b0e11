"""Why a pixel's answer is not to be trusted. Each reason is one bit of a map's `flags`."""

FLAGS = {"saturated": 1, "glare": 2, "unfamiliar": 4}
