"""Prob-PSENN beside PSENN, SENN and a black box."""
