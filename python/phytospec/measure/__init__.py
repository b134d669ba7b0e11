"""What is on the leaves: a map and its regions give tables."""
