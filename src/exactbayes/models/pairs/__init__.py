"""The likelihoods of two unknowns that have no closed normaliser, one file each on `base`."""
