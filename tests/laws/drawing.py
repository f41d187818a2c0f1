"""Seeded Hypothesis examples, as many as each case can afford."""

from hypothesis import HealthCheck, Phase, given, settings, strategies

SEEDS = strategies.integers(0, 2**32)
SIZES = strategies.integers(3, 25)


def on_examples(**drawn):
    """Turn a law of a case and these arguments into a test of the case alone."""

    def decorate(law):
        def test(case):
            @settings(
                max_examples=case.examples,
                derandomize=True,
                deadline=None,
                phases=[Phase.generate],
                suppress_health_check=list(HealthCheck),
            )
            @given(strategies.fixed_dictionaries(drawn))
            def run(arguments):
                law(case, **arguments)

            run()

        test.__name__, test.__doc__ = law.__name__, law.__doc__
        return test

    return decorate
