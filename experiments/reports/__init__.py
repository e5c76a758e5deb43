"""Turns stored runs into tables, figures and pages."""
