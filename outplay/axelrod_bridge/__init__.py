"""The Axelrod library's strategies as our adversaries, and our players in its tournaments."""
