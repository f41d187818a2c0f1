"""Statistics as an engine's grouped sums: the query, each term's form in it, and the runs that keep the digits."""
