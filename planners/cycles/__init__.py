"""The best cycle to repeat against a DFA or PSA (section 5.1)."""
