"""The families of one number: formulas on `Distribution`, and nothing else."""
