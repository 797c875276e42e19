"""Fitting a style to approved levels."""
