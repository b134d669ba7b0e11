"""From the leaves of a study to incidence, progress curves and agreement with visual scores."""
