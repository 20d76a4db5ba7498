"""For a person who decides about copies: the groups as they stand now, and two images laid over each other."""
