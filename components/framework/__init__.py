"""How a page is drawn and redrawn: the address, the view, parts and the /frame route."""
