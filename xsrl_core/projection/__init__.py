"""Carrying English roles over word links."""
