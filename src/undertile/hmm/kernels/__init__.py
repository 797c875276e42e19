"""Compiled with Numba: arrays in, arrays out."""
