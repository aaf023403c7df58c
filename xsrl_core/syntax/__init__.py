"""Dependency syntax: from a parser or from the user, and the clauses that it shows."""
