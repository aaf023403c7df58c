"""Stems without supervision."""
