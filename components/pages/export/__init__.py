"""The Export page and its pieces."""
