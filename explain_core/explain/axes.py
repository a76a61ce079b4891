"""Moved to `axis`."""

from explain_core.explain.axis import axis_of as axis_of
