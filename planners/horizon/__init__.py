"""Planning for a number of rounds when the adversary's state is hidden."""
