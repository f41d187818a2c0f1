"""One self-contained page for a result."""
