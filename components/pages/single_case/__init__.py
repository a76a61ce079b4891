"""The Single case page and its pieces."""
