"""Records, their tables and their file formats."""
