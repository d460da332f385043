"""Players that learn an unknown adversary from one match."""
