"""Whether the promises hold, and whether the uncertainties mean what their names say."""
