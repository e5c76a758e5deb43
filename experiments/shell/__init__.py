"""What the verbs share: flags, errors, and what they say as they work."""
