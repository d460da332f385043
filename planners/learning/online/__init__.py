"""The parts of `ModelLearner`: what it believes during a match, and how it acts on that."""
