"""Refine: a simple model, its bands, and edits by hand."""
