"""PropBank's frames, and the rolesets that each word of a language may have."""
