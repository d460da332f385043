"""Pictures of automata, plans and matches."""
