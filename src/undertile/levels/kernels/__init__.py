"""The level tool's inner loops, compiled with Numba: arrays in, arrays out."""
