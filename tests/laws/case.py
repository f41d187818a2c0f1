"""What the laws need to know of a model. Each file in cases/ lists some `CASES`, and the laws find them all."""

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import exactbayes as xb
from exactbayes.numerics import elementwise


@dataclass(repr=False)
class Case:
    label: str
    model: xb.Model  # with a proper prior, conjugate if there is one
    other_prior: object  # another such prior, to mix with it
    values: Sequence  # some values of the parameter
    draw: Callable  # (rng, n) -> the inputs of n rows, as arrays by name
    log_likelihood: Callable  # (value, **inputs) -> SciPy's log probability of those rows, summed or not
    log_predictive: Callable | None = None  # (post, **inputs of one row), if not that of the first input
    examples: int = 3  # how many data sets each law tries
    most_rows: int = 3_000  # that the model can take

    def __repr__(self):
        return self.label

    def rows(self, seed, n):
        return self.draw(np.random.default_rng(seed), n)

    def fit(self, rows, **keywords):
        return self.model.update(**rows, **keywords)

    # Traits, all read from the model's own declarations.

    @property
    def is_exchangeable(self):
        def column(wanted):
            return (1.0,) * self.rows(0, 1)[wanted.name].shape[1] if wanted.many else 1.0

        rows = self.rows(0, 20)
        used = {x.name: column(x) for x in self.model.inputs if x.name in rows or x.default is not None}
        return not any(term.needs_order for term in self.fit(rows).model.terms(elementwise, **used).values())

    @property
    def has_one_continuous_parameter(self):
        return not self.model.is_joint and not self.model.prior.is_whole


@cache
def all_cases():
    files = sorted(Path(__file__).with_name("cases").glob("*.py"))
    return [case for file in files for case in importlib.import_module(f"laws.cases.{file.stem}").CASES]


def for_cases(trait=None):
    """Run a law on every case, or on those with a trait."""
    return pytest.mark.parametrize("case", [c for c in all_cases() if not trait or getattr(c, trait)], ids=repr)


def taken(rows, index):
    return {name: values[index] for name, values in rows.items()}


def answers(post):
    """The mean, the sd and the evidence, with groups along the first axis of each."""
    return post.mean(), post.std(), post.log_evidence()


def assert_close(found, expected, rtol=1e-9):
    for one, other in zip(found, expected, strict=True):
        assert not np.isnan(other).all()
        np.testing.assert_allclose(one, other, rtol=rtol, atol=1e-12)


def assert_same(post, expected):
    np.testing.assert_allclose(post.n, expected.n, rtol=1e-12)
    assert_close(answers(post), answers(expected))
