"""From what a user gives as data to samples: inputs, extraction, groups and kinds of sample."""
