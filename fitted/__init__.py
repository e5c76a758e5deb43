"""What is fitted after training: one typed entry each, and `state.Fitted`, which holds them all."""
