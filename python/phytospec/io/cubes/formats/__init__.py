"""A module for each kind of cube file. Its subclass of `CubeFormat` is found by itself."""
