"""Models as source code for games: what each kind of model becomes, and how each language spells it."""
