"""Changepoints, for any model with a closed-form evidence."""

from exactbayes.analysis.changes.detect import changepoints
from exactbayes.analysis.changes.monitor import ChangeMonitor
from exactbayes.analysis.changes.result import Changepoints

__all__ = ["ChangeMonitor", "Changepoints", "changepoints"]
