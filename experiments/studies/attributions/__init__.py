"""SENN's explanations beside post-hoc attributions."""
