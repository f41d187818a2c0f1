"""Pictures of distributions and results."""
