"""Cubes in files and in other libraries' arrays, as sources that read any window."""
