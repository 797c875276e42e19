"""The score of a column, given its section and the columns before it."""
