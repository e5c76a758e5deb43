"""From held-out answers to thresholds, and the one policy that `assess` and every export apply."""
