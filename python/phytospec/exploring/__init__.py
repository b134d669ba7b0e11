"""A first look at data without labels: components, clusters, groups and checks of the captures."""
