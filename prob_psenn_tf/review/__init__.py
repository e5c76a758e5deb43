"""What a model makes of a whole dataset: its mistakes, suspect labels and duplicates, as a page."""
