"""The charts of Fit, Stability, Fairness and the Action list."""
