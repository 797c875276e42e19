"""What a game's loader needs of a new level, as the approved ones show it."""
