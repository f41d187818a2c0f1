"""What a saved state holds, and what it refuses."""

import json
import math
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import exactbayes as xb
from exactbayes.output import state_file

COIN = xb.BernoulliModel()
VERSION_1 = Path(__file__).with_name("version_1")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state [1]'s *.parquet"


def reloaded(post, path):
    post.save(path)
    return xb.load(path)


def test_any_tool_can_open_it(path):
    COIN.update([1, 0, 1], by={"variant": ["A", "B", "A"]}).save(path)
    table = pq.ParquetFile(path)
    document = json.loads(table.metadata.metadata[b"exactbayes"])
    assert table.read().to_pydict() == {"variant": ["A", "B"], "successes": [2, 0], "failures": [0, 1]}
    assert (document["version"], document["model"]) == (1, "bernoulli")
    assert document["prior"] == {"distribution": "Beta(a=1, b=1)"}


@pytest.mark.parametrize(
    "labels",
    [
        ["007", "7"],
        ["é\0'\"", "=1+1"],
        [7, 2**40],
        [2**70, 1],
        [0.5, math.inf],
        [True, False],
        [date(2024, 2, 29), date(2024, 3, 1)],
        [datetime(2024, 1, 1, tzinfo=UTC), datetime(2024, 1, 1, 0, 0, 0, 1, tzinfo=UTC)],
        [Decimal("1.10"), Decimal("2")],
        [b"a", b"\xff"],
        [("A", 1), ("B", 2)],
        np.array([1, 2], dtype="uint8"),
        np.array([0.1, 0.2], dtype="float32"),
        np.array([1, 2], dtype="m8[h]"),
        *(np.array([1, 2], dtype=f"M8[{unit}]") for unit in ("Y", "D", "s", "ms", "ns")),
    ],
    ids=repr,
)
def test_labels_keep_their_types(labels, path):
    post = COIN.update([1, 0], by=labels)
    again = reloaded(post, path)
    assert repr(again.groups) == repr(post.groups)
    assert again.update([1, 1], by=labels).n.tolist() == [2, 2]


def test_awkward_names_and_rows(path):
    post = COIN.update([1, None, 0], by={"Successes": ["b", None, "b"], 'a "b"; --': [1, 2, 3]}, each_row=True)
    again = reloaded(post, path)
    assert (again.groups, again.data.groups.names, again.skipped) == (post.groups, post.data.groups.names, 1)
    assert again.dist == post.dist
    assert reloaded(COIN.update([], by=[]), path).update([1], by=["A"]).groups == ["A"]


@pytest.mark.parametrize("size", [3, 300])
@pytest.mark.parametrize("by", [None, [1, 1, 2]])
def test_statistics_with_further_axes(size, by, path):
    post = xb.CategoricalModel(categories=range(size)).update([2, 0, size - 1], by=by)
    again = reloaded(post, path)
    assert (again.dist, again.model.categories) == (post.dist, tuple(range(size)))


def test_every_bit_of_a_statistic_survives(path):
    values = np.array([-0.0, 0.0, 5e-324, -math.inf, math.nan, 1 / 3] * 50)
    state_file.write(path, {}, [("x", values)])
    assert state_file.read(path).columns[0][1].tobytes() == values.tobytes()


LONG = np.random.default_rng(0).uniform(1, 9, 3_000)
TWO_PEAKS = xb.BinomialModel(prior=xb.Mixture([xb.Beta(1e4, 1e5), xb.Beta(1e5, 1e4)]))


@pytest.mark.parametrize(
    "prior",
    [
        xb.Beta(1 / 3, 1e-300),
        xb.Beta.improper(a=0, b=0),
        xb.Beta(LONG, 2),
        xb.Truncated(xb.Normal(LONG / 10, 1), 0, 1),
        xb.Mixture([xb.Discrete({0.5: 1}), xb.Beta(LONG, 1)], [1, 2]),
        TWO_PEAKS.update(successes=0, trials=5_000).dist,
        xb.BernoulliModel(prior=xb.Discrete({0.1: 1, 0.9: 2})).update([1] * 999).dist,
    ],
    ids=lambda prior: repr(prior)[:40],
)
def test_priors_are_stored_exactly(prior, path):
    model = xb.BernoulliModel(prior=prior)
    assert reloaded(model.update(np.ones(len(LONG)), each_row=True), path).prior == model.prior


def test_a_weight_that_has_underflowed_recovers_after_loading(path):
    prior = TWO_PEAKS.update(successes=0, trials=5_000).dist
    assert prior.weights[1] == 0
    post = reloaded(xb.BinomialModel(prior=prior).update(), path).update(successes=50_000, trials=50_000)
    assert post.dist.weights[1] == 1


class Tilted(xb.BernoulliModel):
    def conjugate_update(self, prior, stats):
        return prior


class Annotated(xb.Posterior):
    pass


GROUPS = {"successes": [1, 9, 4, 2], "trials": [10] * 4, "each_row": True}


@pytest.mark.parametrize(
    "make",
    [
        lambda: xb.BernoulliModel(prior=xb.Density(lambda x: -x, 0, 1)).update([1]),
        lambda: xb.BernoulliModel(prior=xb.Truncated(xb.Density(lambda x: -x * x), 0, 1)).update([1]),
        lambda: Tilted().update([1]),
        lambda: COIN.update([1], by=[frozenset("a")]),
        lambda: Annotated(COIN, COIN.update([1]).data),
    ],
)
def test_what_cannot_be_stored_is_refused_and_the_old_state_stays(make, path):
    COIN.update([1, 1]).save(path)
    with pytest.raises(xb.UsageError, match="cannot save"):
        make().save(path)
    assert xb.load(path).dist == xb.Beta(3, 1)


@pytest.mark.parametrize("learn", [xb.empirical_bayes, xb.hierarchical])
def test_a_learned_prior_stays_learned(learn, path):
    post = learn(xb.BinomialModel().update(**GROUPS))
    again = reloaded(post, path)
    assert (type(again), again.method, again.notes) == (type(post), post.method, post.notes)
    assert again.mean().tolist() == post.mean().tolist()


def test_damage_never_gives_another_answer(path):
    post = xb.NormalModel().update([1.5, 2.25, 7, 3], by=["a", "a", "b", "b"])
    post.save(path)
    whole = path.read_bytes()
    flipped = [whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :] for at in range(0, len(whole), 67)]
    refused = 0
    for damaged in [b"", b"y\n1\n", whole[:-9], whole[9:], *flipped]:
        path.write_bytes(damaged)
        try:
            again = xb.load(path)
            assert (again.dist, again.groups) == (post.dist, post.groups)
        except xb.DataError:
            refused += 1
    assert refused > len(flipped) / 3


def test_a_newer_or_foreign_file_says_so(path, monkeypatch):
    with pytest.raises(xb.DataError, match="no saved state"):
        xb.load(path)
    pq.write_table(COIN.update([1]).summary().to_arrow(), path)
    with pytest.raises(xb.DataError, match="not a saved state"):
        xb.load(path)
    with monkeypatch.context() as patch:
        patch.setattr(state_file, "VERSION", 99)
        COIN.update([1]).save(path)
    with pytest.raises(xb.DataError, match="version 99, from a newer"):
        xb.load(path)


def test_a_prior_is_parsed_and_never_run(path, tmp_path):
    COIN.update([1]).save(path)
    document, columns, _ = state_file.read(path)
    for prior in ({"distribution": f"open({str(tmp_path / 'ran')!r}, 'w')"}, {"family": ["as_law", {}]}):
        state_file.write(path, document | {"prior": prior}, columns)
        with pytest.raises(ValueError):
            xb.load(path)
    assert not (tmp_path / "ran").exists()


def test_saving_keeps_links_and_permissions(path, tmp_path):
    COIN.update([1]).save(path)
    path.chmod(0o640)
    (link := tmp_path / "link").symlink_to(path)
    xb.update_saved(link, [1])
    assert (link.is_symlink(), path.stat().st_mode & 0o777, xb.load(path).n) == (True, 0o640, 2)


def test_saving_does_not_replace_the_data(tmp_path):
    (data := tmp_path / "data.csv").write_text("y\n1\n")
    with pytest.raises(xb.DataError, match="another name"):
        COIN.update(data).save(data)
    assert data.read_text() == "y\n1\n"


def test_version_1_files_still_open():
    """Never write these files again: they stand for the ones that users keep."""
    arms = xb.load(VERSION_1 / "binomial.parquet")
    assert (arms.groups, arms.dist) == (["A", "B"], xb.Beta([2 + 7 + 1, 2 + 3], [8 + 3 + 4, 8 + 7]))
    assert arms["B"].log_likelihood(0.5) == pytest.approx(math.log(120 / 1024), rel=1e-12)
    with pytest.raises(xb.DataError, match="already counted"):
        arms.update(VERSION_1 / "binomial.csv")
    heights = xb.load(VERSION_1 / "normal.parquet").update([1e9 + 4])
    assert (heights.mean(), heights.dist.scale) == (1e9 + 2.5, 2.5)
    live = xb.load(VERSION_1 / "stream.parquet")
    live.observe(1, arm="B", time=20)
    assert (live.arms, live.posterior().dist) == (["B", "A"], xb.Beta([1.25, 2], [1, 1.5]))
    assert live.choose() in live.arms
