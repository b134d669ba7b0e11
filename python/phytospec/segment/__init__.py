"""Where the leaves are."""
