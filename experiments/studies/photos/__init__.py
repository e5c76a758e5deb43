"""The photos preset beside plain classifiers."""
