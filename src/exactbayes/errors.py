"""The errors that exactbayes raises. Each is a ValueError whose message says what to do."""


class ExactBayesError(ValueError):
    """The base of every error raised on purpose."""


class UsageError(ExactBayesError):
    """An argument makes no sense, whatever the data."""


class DataError(ExactBayesError):
    """The data, or a file that should hold it, breaks a rule."""


class ImproperError(ExactBayesError):
    """The answer needs a distribution that integrates to one, and this one does not."""


class AccuracyError(ExactBayesError):
    """The answer cannot be computed to the promised digits."""
