"""One file a likelihood: formulas on the Model contract. `families` and `pairs` hold what they are built on."""
