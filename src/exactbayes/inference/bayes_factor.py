"""Weigh two accounts of the same data."""

from __future__ import annotations

import numpy as np

from exactbayes.errors import DataError, UsageError
from exactbayes.inference.posterior import Posterior
from exactbayes.numerics.elementwise import Real


def log_bayes_factor(one: Posterior, other: Posterior) -> Real:
    """The log of how much better `one` predicted the data than `other` did.

    Where only one has groups, it weighs a parameter for each group against one for all.
    """
    if not (isinstance(one, Posterior) and isinstance(other, Posterior)):
        raise UsageError("a Bayes factor weighs two posteriors: update both models with the same data first")
    cancels = one.model.flat_part and one.model.flat_part == other.model.flat_part
    evidences = [_up_to_flat_part(post) if cancels else post.log_evidence() for post in (one, other)]
    sizes = [one.n, other.n]
    if one.groups != other.groups:
        evidences, sizes = [float(np.sum(x)) for x in evidences], [np.sum(x) for x in sizes]
    if one.model.name == other.model.name and not np.allclose(sizes[0], sizes[1], rtol=1e-12, atol=0):
        raise DataError("a Bayes factor weighs two accounts of the same data, but these have seen different amounts")
    return evidences[0] - evidences[1]


def _up_to_flat_part(post: Posterior) -> Real:
    area = post.model.conjugate_evidence(post.prior, post.stats)
    return post.dist._masked(post.model.log_constant(post.stats) + area)
