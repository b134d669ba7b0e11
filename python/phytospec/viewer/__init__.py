"""The page of `phytospec view`, and its server."""
