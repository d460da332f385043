"""Best responses to known adversaries, and learners for unknown ones."""
