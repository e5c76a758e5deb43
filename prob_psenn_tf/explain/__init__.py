"""An explanation, with one module for each thing that it shows."""
