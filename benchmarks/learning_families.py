"""The families of hidden automata that the learners are measured on.

They are harder to learn than `outplay.random_psa`, which plants a cycle through its states.
"""

import networkx as nx
import numpy as np

import outplay

FAMILIES = ("random", "deterministic", "permutation")


def hidden_automaton(family: str, states: int, seed: int, actions: int = 2) -> outplay.PSA:
    """Return a strongly connected automaton with exactly ``states`` states.

    A random table is the closed component of a larger uniform one, so some of its states are
    seldom visited. In a permutation table each action permutes the states. Coins are uniform,
    except in the deterministic family, where outputs are, and not all alike.
    """
    rng = np.random.default_rng([seed, states, FAMILIES.index(family), actions])
    draw = _permutation_table if family == "permutation" else _closed_component
    table = draw(rng, states, actions)
    while table is None:
        table = draw(rng, states, actions)
    if family != "deterministic":
        return outplay.PSA(table, rng.dirichlet(np.ones(actions), states))
    outputs = rng.integers(actions, size=states)
    while states > 1 and len(set(outputs)) == 1:
        outputs = rng.integers(actions, size=states)
    return outplay.DFA(table, outputs, n_theirs=actions)


def _largest_component(table: np.ndarray) -> np.ndarray:
    graph = nx.DiGraph((state, int(target)) for state, row in enumerate(table) for target in row)
    return np.array(sorted(max(nx.strongly_connected_components(graph), key=len)))


def _permutation_table(rng: np.random.Generator, states: int, actions: int) -> np.ndarray | None:
    table = np.column_stack([rng.permutation(states) for _ in range(actions)])
    return table if len(_largest_component(table)) == states else None


def _closed_component(rng: np.random.Generator, states: int, actions: int) -> np.ndarray | None:
    share = 1.0
    for _ in range(30):  # the component's expected share of a uniform table is this fixed point
        share = 1 - np.exp(-actions * share)
    size = round(states / share)
    table = rng.integers(size, size=(size, actions))
    kept = _largest_component(table)
    if len(kept) != states or not np.isin(table[kept], kept).all():
        return None
    return np.searchsorted(kept, table[kept])
