"""On photos of defects with masks: what regions are worth, and what one class can find."""
