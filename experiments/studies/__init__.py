"""One folder for each published study, with its measures and its tables side by side."""
