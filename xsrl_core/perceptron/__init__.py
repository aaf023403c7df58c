"""Averaged perceptrons over hashed features of parsed text."""
