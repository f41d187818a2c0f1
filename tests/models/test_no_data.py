"""Models that learn their columns or categories from the data, before there is any."""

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
