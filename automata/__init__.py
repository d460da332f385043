"""Games, bounded adversaries, matches, and their files."""
