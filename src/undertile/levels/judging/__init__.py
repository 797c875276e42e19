"""Verdicts on levels, and figures by which levels and models are compared."""
