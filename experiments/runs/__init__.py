"""Configures, trains, stores and sweeps runs."""
