"""Sentences of two languages that say the same, found by what they mention (Exner et al.)."""
