"""Planning when the adversary's state can be seen: Markov decision processes."""
