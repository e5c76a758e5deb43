"""Planted marks: which the model relies on, which it flags, and what ignoring them mends."""
