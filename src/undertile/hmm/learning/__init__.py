"""Fitting: one EM loop, and the searches around it."""
