"""The variational encoder beside the plain one, and what its uncertainty tells."""
