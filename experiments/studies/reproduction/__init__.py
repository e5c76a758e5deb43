"""The paper's Tables 1-4, and how ours differ."""
