"""Cover time: how long random play takes to see every state (footnote 3 of the paper)."""
