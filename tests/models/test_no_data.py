"""No data: as an empty sample, or for a model that learns its columns or categories from data."""

import pytest

import exactbayes as xb

ROWS = [[1, 0], [2, 1], [3, 0], [4, 4], [5, 2]]


@pytest.mark.parametrize(
    ("model", "data"),
    [
        (xb.LinearModel(), {"y": [1, 2, 4, 3, 7], "x": ROWS}),
        (xb.MultivariateNormalModel(), {"y": ROWS}),
        (xb.MultinomialModel(), {"y": ROWS}),
        (xb.CategoricalModel(), {"y": list("abca")}),
        (xb.MarkovChainModel(), {"y": list("abca")}),
    ],
    ids=lambda x: getattr(x, "name", ""),
)
def test_no_data_is_the_prior_and_fixes_nothing(model, data):
    blank, post = model.update(**dict.fromkeys(data, ())).update(), model.update(**data)
    assert (blank.dist, blank.n) == (model.prior, 0)
    assert "no data" in repr(blank)
    assert blank.update(**data).dist == xb.merge([blank, post, blank]).dist == post.dist


def test_shards_that_found_different_categories_say_what_to_do():
    with pytest.raises(xb.DataError, match="the same categories="):
        xb.merge([xb.CategoricalModel().update(list(labels)) for labels in ("ab", "bc")])


def test_an_empty_sample_adds_nothing_to_a_variance():
    model = xb.NormalModel(mu=0)
    assert model.update(mean=[1, 2], sd=1, n=[0, 3]).dist == model.update([1, 2, 3]).dist
