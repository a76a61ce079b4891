"""Numbers, plurals and lists, as a reader sees them."""
