"""Reading a model that was trained elsewhere. `models.adoption` is the way in."""
