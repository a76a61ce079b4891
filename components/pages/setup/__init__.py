"""The Set up page and its pieces."""
