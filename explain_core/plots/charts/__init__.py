"""One module for each chart: its figure, its sentence and its help."""
