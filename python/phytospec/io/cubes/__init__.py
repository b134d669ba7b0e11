"""A reader for each kind of cube file. Each gives a `StoredCube`, and reads no pixel yet."""
