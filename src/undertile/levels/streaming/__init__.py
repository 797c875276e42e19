"""Endless levels. `endless` makes tables of the level graph, `weighing` steers them, and `stream` walks them.

The runtimes repeat `weighing`, `stream` and the kernel `walk`, so a change to those is a change to every runtime.
"""
