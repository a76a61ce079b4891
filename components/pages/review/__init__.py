"""The Review page and its pieces."""
