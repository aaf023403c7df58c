"""From raw text to Universal Dependencies' words."""
