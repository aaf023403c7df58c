"""Word alignment by two hidden Markov models that are trained to agree."""
