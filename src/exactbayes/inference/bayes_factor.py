"""Weigh two accounts of the same data."""

from __future__ import annotations

import numpy as np

from exactbayes.errors import DataError, UsageError
from exactbayes.inference.posterior import Posterior
from exactbayes.numerics.elementwise import Real

SAME_DATA = "a Bayes factor weighs two accounts of the same data"
BLANKS = ". If one skipped rows with blanks, leave those rows out of both"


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
    _require_same_data(one, other, sizes)
    return evidences[0] - evidences[1]


def _require_same_data(one: Posterior, other: Posterior, sizes: list[Real]) -> None:
    """So far as the statistics show. Two models may count in different ways, as trials and rows do."""
    rows = {one.data.used, other.data.used}
    if not np.allclose(sizes[0], sizes[1], rtol=1e-12, atol=0):
        if one.model.name == other.model.name or (len(rows) > 1 and None not in rows):
            raise DataError(f"{SAME_DATA}, but these have seen different amounts{BLANKS}")
        return
    first, second = one.model.observed(one.stats), other.model.observed(other.stats)
    if first and second:
        scale = np.sum(one.n * np.abs(first[0]) + np.sqrt(one.n) * first[1])
        if abs(np.sum(one.n * first[0]) - np.sum(other.n * second[0])) > 1e-9 * scale:
            raise DataError(f"{SAME_DATA}, but these have seen different values{BLANKS}")


def _up_to_flat_part(post: Posterior) -> Real:
    area = post.model.conjugate_evidence(post.prior, post.stats)
    return post.dist._masked(post.model.log_constant(post.stats) + area)
