"""Runs the kernels: cuts the work up, shares it among threads, and redoes in log space what scaling cannot hold."""
