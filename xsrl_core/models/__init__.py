"""The labeller: its inputs, its network and its folder."""
