"""The Compare page and its pieces."""
