"""What the pages that check a model share."""
