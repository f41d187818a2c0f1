"""At most one change: every place for it is weighed, with nothing pruned."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from exactbayes.analysis.changes.segments import impossible, log_evidence, running, taken
from exactbayes.inference import Model
from exactbayes.numerics.elementwise import Array, quiet
from exactbayes.numerics.on_use import special
from exactbayes.statistics import Stats


@quiet
def one_change(model: Model[Any], rows: Stats, length: int) -> tuple[Array, float]:
    """P(the change is at each row | one change), and the log Bayes factor of one change against none."""
    before = log_evidence(model, running(rows, length))
    after = log_evidence(model, running(taken(rows, np.s_[::-1]), length))[::-1]
    splits = before[:-1] + after[1:]
    if not np.isfinite(splits.max()):
        raise impossible(model)
    log_factor = special.logsumexp(splits) - math.log(length - 1) - before[-1]
    return np.append(0.0, special.softmax(splits)), float(log_factor)
