"""What the recommended preset reaches, and what each of its changes is worth."""
