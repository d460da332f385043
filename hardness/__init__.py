"""Arthur-Merlin games, and their reduction to planning against a PTA."""
