"""The conditions that filter rows: their grammar, their comparisons, and whether two can share a row."""
