"""The loss curve, until its importers have moved."""

from explain_core.plots.loss import LossCurve as LossCurve
