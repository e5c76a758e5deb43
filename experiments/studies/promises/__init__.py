"""Whether the probabilities and the promises hold on untidy data, where the truth is known."""
