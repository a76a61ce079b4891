"""The Train page and its pieces."""
