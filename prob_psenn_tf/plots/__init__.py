"""Draws arrays and explanations as matplotlib Figures, in one style."""
