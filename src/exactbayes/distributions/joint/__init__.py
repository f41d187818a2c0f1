"""The families of several numbers at once: vectors, matrices and named pairs."""
