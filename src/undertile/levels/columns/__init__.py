"""Levels as numbered columns, with their objects and their structures."""
