"""What a game's loader needs of a new level, as the approved ones show it.

`conventions` takes out of a level, before it is learned or scored, what does not depend on its columns, and puts that
back into new ones: see `fixtures`, `positions` and `names`. `layers` gives layers common names. Before the graph is
built, `leaving_out` drops what belongs to one level alone, and `ties` finds what must not be parted.
"""
