"""How the player gets through a level: moves as data, one search over them, and routes with their junctions."""
