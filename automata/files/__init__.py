"""Readers and writers for games and adversaries."""
