"""A scorecard as one SELECT. It is written once, and each dialect fills in a few phrases."""
