"""Rules for a whole level: where its tagged things are, which rules it breaks, and how a walk keeps to them."""
