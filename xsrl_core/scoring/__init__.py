"""The CoNLL-2009, argument-only and strict measures."""
