"""The play example: two simulated logs, a guess for each, and the loop that joins them to an endless level."""
