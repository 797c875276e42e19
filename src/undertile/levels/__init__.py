"""Side-scroller levels: what they are, the model of their style, and what that model can do."""
