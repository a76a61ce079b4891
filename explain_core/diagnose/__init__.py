"""Checks of a model: what deserves a look, and how it stands beside others."""
