"""What is fitted after training: one typed part each, and `parts.Fitted`, which holds them all."""
