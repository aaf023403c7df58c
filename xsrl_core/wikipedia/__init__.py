"""Wikimedia's files as documents: clean sentences, their links, and each title's Wikidata item."""
