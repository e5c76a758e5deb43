"""The benchmark, and the check of a GPU against the CPU."""
