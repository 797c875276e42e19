"""What `init` proposes for a game's rules."""
