"""The local web app. It is a thin layer over the level calls, with no model logic of its own."""
