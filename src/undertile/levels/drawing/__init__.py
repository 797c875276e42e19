"""New levels, as walks on one sparse hidden Markov model: the level graph.

Read `states`, `graph`, `requests` and `walks`, with `kernels` beside them. Then come their users: `drawer`, `pins`
and `reroll`.
"""
