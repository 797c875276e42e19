"""Shape first, art after: more states for a set whose levels seldom join as they are."""
