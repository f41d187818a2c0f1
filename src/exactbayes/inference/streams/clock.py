"""The time by which a stream forgets: the count of its rows, or their timestamps."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np

from exactbayes.distributions.arguments import positive
from exactbayes.errors import DataError, UsageError
from exactbayes.numerics.elementwise import Real, every, real
from exactbayes.sources.times import read_times
from exactbayes.sources.values import as_array

SECOND = np.timedelta64(1, "s")


@dataclass
class Clock:
    half_life: float
    unit: str | None  # "rows", "numbers" or "seconds". The first observation settles which of the first two it is
    now: float | None = None  # the latest time seen

    @staticmethod
    def of(half_life: Any) -> Clock:
        if isinstance(half_life, (timedelta, np.timedelta64)):
            return Clock(float(positive("half_life", np.timedelta64(half_life, "us") / SECOND)), "seconds")
        if np.ndim(half_life):
            raise UsageError("half_life must be one number, or a timedelta")
        return Clock(positive("half_life", half_life), None)

    def read(self, time: Any, day_first: bool | None = None) -> Real:
        """Timestamps as numbers: dates become seconds, and count as UTC where they name no zone."""
        if time is None:
            return None
        if type(time) not in (int, float):
            given = as_array(time)
            time = read_times(given.ravel(), day_first).reshape(given.shape)
            if time.dtype.kind in "mM" and self.unit != "seconds":
                raise UsageError(
                    f"half_life is {self.half_life:g} of what? With dates it needs a unit: give a timedelta, or"
                    " on the command line a length such as 7d"
                )
            if time.dtype.kind in "mM":
                time = (time.astype(f"{time.dtype.kind}8[us]") - np.zeros((), f"{time.dtype.kind}8[us]")) / SECOND
        if not every(np.isfinite(time := real(time))):
            raise DataError("a time is missing or infinite, but every row of a stream that fades by time needs one")
        return time

    def tick(self, times: Real, rows: int) -> Real:
        """Move on past some rows, and return the weight that each has now."""
        if self.unit is not None and (times is None) != (self.unit == "rows"):
            raise UsageError(
                "this stream has faded by the count of rows so far, so it takes no time="
                if self.unit == "rows"
                else "this stream fades by time, so every observation needs its time="
            )
        self.unit = self.unit or ("rows" if times is None else "numbers")
        if times is None:
            times = (self.now or 0.0) + (1.0 if rows == 1 else np.arange(1.0, rows + 1))
        latest = times if type(times) is float else float(times.max())
        self.now = latest if self.now is None else max(self.now, latest)
        return self.weight(times)

    def weight(self, time: Real) -> Real:
        """What is left by now of data from that time."""
        return 1.0 if time is None else 0.5 ** ((self.now - time) / self.half_life)
