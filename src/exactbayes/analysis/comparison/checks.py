"""The checks that come with a comparison."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from exactbayes.analysis.comparison.arms import Arms
from exactbayes.analysis.comparison.dependent import no_interval
from exactbayes.distributions import Binomial
from exactbayes.distributions.arguments import positive
from exactbayes.distributions.families.von_mises import Angular
from exactbayes.errors import UsageError
from exactbayes.inference import Posterior
from exactbayes.numerics.elementwise import Array, quiet
from exactbayes.numerics.on_use import special
from exactbayes.output.fields import count
from exactbayes.statistics import Coded
from exactbayes.statistics.labels import label_text

if TYPE_CHECKING:
    from exactbayes.analysis.comparison.result import Comparison

SPLIT_ALARM = 0.001  # as experimentation platforms set it: the check runs on every test, so 0.05 would cry wolf


@quiet
def notes(result: Comparison) -> list[str]:
    arms, found = result.arms, []
    if (left_out := ~arms.usable).any():
        found.append(f"{_some(arms, left_out)} could not be compared: each has only one arm, or an improper one.")
    if (lacking := arms.usable & (result.baseline_rows < 0)).any():
        found.append(f"{_some(arms, lacking)} have no arm {label_text(result.baseline)}, so no difference or lift.")
    if (refused := (result.baseline_rows >= 0) & ~result.has_lift).any():
        start = f"In {_some(arms, refused)}, t" if arms.shape else "T"
        found.append(f"{start}{result.lift_refusal[1:]}.")
    if slow := [kind for kind, has_one in result.has_interval.items() if not has_one]:
        found.append(f"T{no_interval(*slow)[1:]}.")
    if arms.sizes is not None:
        found += _uneven_split(arms, arms.sizes, result.split)
    if arms.post is not None:
        return found + _resting_on_the_prior(result, arms.post) + arms.post.notes
    labelled = zip(result.labels, arms.parts, strict=True)
    return found + [
        f"{label_text(x)}: {note}" for x, part in labelled if isinstance(part, Posterior) for note in part.notes
    ]


def _resting_on_the_prior(result: Comparison, post: Posterior) -> list[str]:
    """With few events, even a default prior can make a winner of an arm that has none."""
    model, chances = post.model, result.scores[0]
    leader, is_default = int(chances.argmax()), type(post) is Posterior and post.prior == model.default_prior()
    if result.arms.shape or chances[leader] < 0.95 or not is_default:
        return []
    for name, prior in model.reference_priors().items():
        if prior.proper and prior != post.prior:
            chance = result.under(prior).scores[0][leader]
            if 1 - chance > max(0.05, 3 * (1 - chances[leader])):
                return [
                    f"The lead of {label_text(result.labels[leader])} rests on the default prior: under the {name}"
                    f" prior its chance of being best is {chance:.0%}. State a prior that suits events so rare."
                ]
    return []


def planned_shares(arms: Arms, split: Any) -> Array:
    """The share of its experiment that each row was meant to get."""
    labels = arms.names.labels
    if split is None:
        split = np.ones(len(labels))
    elif isinstance(split, Mapping):
        split = [share for _, share in sorted((arms.names.index(label), share) for label, share in split.items())]
    if np.shape(split) != (len(labels),):
        raise UsageError(f"the split needs a share for each of the {len(labels)} arms, in the order {labels[:10]}")
    planned = positive("a share of the split", split)[arms.arm]
    return planned / np.bincount(arms.experiment, planned)[arms.experiment]


def split_p_values(arms: Arms, sizes: Array, split: Any) -> Array:
    """How often chance would split each experiment so unevenly: exactly for two arms, by chi-squared for more."""
    shares, totals = planned_shares(arms, split), np.bincount(arms.experiment, sizes)
    expected = shares * totals[arms.experiment]
    p = special.chdtrc(arms.counts - 1, np.bincount(arms.experiment, (sizes - expected) ** 2 / expected))
    short = (arms.counts[arms.experiment] == 2) & (sizes < expected)
    fewer = Binomial.unchecked(trials=np.round(totals[arms.experiment[short]]), p=shares[short])
    p[arms.experiment[short]] = np.minimum(2 * fewer.cdf(np.round(sizes[short])), 1.0)
    return p


def _uneven_split(arms: Arms, sizes: Array, split: Any) -> list[str]:
    p = split_p_values(arms, sizes, split)
    planned = planned_shares(arms, split)
    in_rows, in_amounts = (
        np.bincount(arms.experiment, np.abs(x / np.bincount(arms.experiment, x)[arms.experiment] - planned))
        for x in (sizes, arms.amounts)
    )
    is_layout = in_amounts < np.minimum(in_rows / 2, 0.05)  # even exposures, in rows of unequal sizes
    if not (uneven := arms.usable & (p < SPLIT_ALARM) & ~is_layout).any():
        return []
    if arms.shape:
        what = f"In {_some(arms, uneven)}, the arms' sizes are further"
    else:
        what = f"The arms' sizes ({', '.join(map(count, sizes[:6]))}{', ...' * (len(sizes) > 6)}) are further"
    chance = f"p < {SPLIT_ALARM}" if arms.shape or p[0] < 1e-15 else f"p = {p[0]:.2g}"
    return [
        f"{what} from {'an equal' if split is None else 'the planned'} split than chance allows ({chance}). Such an"
        " uneven split points to a fault in assignment or logging, which can bias the result: find it before you"
        " act, unless a stream steered the traffic. If it was planned, state it with split= or --split."
    ]


def _some(arms: Arms, marked: Array) -> str:
    example = "" if arms.experiments is None else f" (such as {label_text(arms.experiments.labels[marked.argmax()])})"
    return f"{marked.sum():,} of the {arms.width:,} experiments{example}"


def require_one_turn(arms: Arms) -> None:
    """Directions either side of pi are neighbours, though as numbers they lie a turn apart."""
    if not all(isinstance(dist, Angular) for dist in arms.dists):
        return
    centres = arms.column(lambda dist: dist.median())
    by = Coded(arms.experiment, int(arms.experiment.max()) + 1)
    if (by.largest(centres) + by.largest(-centres) > np.pi).any():
        middle = np.angle(np.nansum(np.exp(1j * centres)))
        raise UsageError(
            "the arms' directions are over half a turn apart as numbers, so none is the highest. To report them on one"
            f" turn, centre the prior of the direction among them, as VonMises({middle:.2f}, 0) does"
        )
