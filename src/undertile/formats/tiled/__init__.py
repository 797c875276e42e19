"""Tiled's maps, as TMX or JSON. Both are read into one tree in TMX's shape, and written by filling a copy of it."""
