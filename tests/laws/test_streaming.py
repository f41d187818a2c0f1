"""A stream of any model equals the batch result."""

import numpy as np
import pytest
from laws.case import assert_same, for_cases, taken

import exactbayes as xb

ROWS = 12
ARMS = np.resize(["b", "a", "a"], ROWS)


def settled(case):
    """The model with its categories or columns, as the data give them."""
    return case.fit(case.rows(0, 40)).model


def one_row(rows, at):
    return {name: values[at].item() if values.ndim == 1 else values[at] for name, values in rows.items()}


@for_cases()
def test_one_at_a_time_and_in_batches_equals_one_update(case, tmp_path):
    rows, model = case.rows(0, ROWS), settled(case)
    live = model.stream(arms=["b", "a"])
    for at in range(6):
        live.observe(**one_row(rows, at), arm=ARMS[at])
    live.save(tmp_path / "live.parquet")
    live = xb.load(tmp_path / "live.parquet")
    live.observe(**taken(rows, slice(6, None)), arm=ARMS[6:])
    assert_same(live.posterior(), model.update(**rows, by=ARMS))


@for_cases("is_exchangeable")
def test_fading_is_weighting(case):
    rows, model = case.rows(0, ROWS), settled(case)
    try:
        xb.Posterior(model, (data := model.update(**rows).data)._replace(stats=data.stats.scaled(0.3))).mean()
    except xb.ExactBayesError:
        with pytest.raises(xb.UsageError, match="cannot fade"):
            model.stream(half_life=5)
        return
    live = model.stream(half_life=5)
    live.observe(**taken(rows, slice(6)))
    for at in range(6, ROWS):
        live.observe(**one_row(rows, at))
    assert_same(live.posterior(), model.update(**rows, weights=0.5 ** (np.arange(ROWS)[::-1] / 5)))


@for_cases()
def test_any_model_of_one_number_can_choose(case):
    live = settled(case).stream(arms=["a", "b"], rng=0)
    live.observe(**case.rows(0, 2), arm="a")
    if live.model.components:
        with pytest.raises(xb.UsageError, match="one number"):
            live.choose()
    else:
        assert live.choose() in ("a", "b")
