"""Prototype distributions and distances that are not the paper's. They plug into `method`."""
