"""The provably smallest DFA that fits a short noiseless record, by CP-SAT."""

import itertools
from typing import Any

import numpy as np

from automata.errors import LimitError
from automata.game import Game, as_game
from automata.psa import DFA
from automata.types import IntArray, Table
from planners.learning.hypothesis import Hypothesis, Record
from planners.learning.learn_model import as_model, read_record

MAX_ROUNDS = 2000
MAX_STATES = 20
_EFFORT = 20.0
"""In CP-SAT's deterministic seconds, so that the outcome does not depend on the machine."""


def smallest_dfa(ours: Table, theirs: Table, *, game: Game | None = None) -> DFA:
    """Return a DFA that replays a match exactly, with a proof that none has fewer states.

    The problem is NP-hard. A dozen states and a few hundred rounds are within reach; a record
    with noise is not, and raises LimitError after about a minute. `learn_model` takes any record.

    >>> smallest_dfa([0, 1, 1, 0, 1, 0, 1, 1, 1, 0], [0, 0, 0, 1, 0, 0, 0, 0, 1, 1])
    DFA(3 states, 2 x 2 actions)
    """
    from ortools.sat.python import cp_model

    game = None if game is None else as_game(game)
    record = read_record(ours, theirs, game)
    if len(record) > MAX_ROUNDS:
        raise LimitError(f"the smallest DFA is sought for at most {MAX_ROUNDS:,} rounds")
    solver, effort = cp_model.CpSolver(), _EFFORT
    solver.parameters.num_workers = 1
    solver.parameters.linearization_level = 0
    solver.parameters.cp_model_presolve = False
    solver.parameters.catch_sigint_signal = False
    states = len(np.unique(record.theirs))
    while states <= MAX_STATES and effort > 0:
        problem = cp_model.CpModel()
        leads_to = _require_fit(problem, record, states)
        solver.parameters.max_deterministic_time = effort
        status = solver.solve(problem)
        if status == cp_model.OPTIMAL:
            table: IntArray = np.vectorize(solver.value)(leads_to).argmax(axis=2)
            model = as_model(Hypothesis(record, table, 0, joint=False).trimmed(), game)
            assert isinstance(model, DFA)
            return model
        if status != cp_model.INFEASIBLE:
            break
        states, effort = states + 1, effort - solver.deterministic_time
    raise LimitError(
        f"a DFA needs at least {states} states to fit this record, and the search ends there; "
        "if the adversary uses chance, learn a model instead"
    )


def _require_fit(problem: Any, record: Record, states: int) -> Any:
    """Add the clauses, and return the variables ``[state][ours][target]``."""

    def variables(*shape: int) -> Any:
        flat = [problem.new_bool_var("") for _ in range(int(np.prod(shape)))]
        return np.array(flat, dtype=object).reshape(shape)

    def one_of_each(*shape: int) -> Any:
        table = variables(*shape)
        for row in table.reshape(-1, shape[-1]):
            problem.add_exactly_one(row.tolist())
        return table

    leads_to = one_of_each(states, record.n_ours, states)
    plays, is_in = one_of_each(states, record.n_theirs), one_of_each(len(record), states)
    has_seen = variables(len(record), states)
    problem.add_bool_and([is_in[0, 0], *(~seen for seen in has_seen[0, 1:])])
    for t, state in itertools.product(range(len(record)), range(states)):
        problem.add_implication(is_in[t, state], plays[state, record.theirs[t]])
        if t == 0:
            continue
        for source in range(states):
            step = leads_to[source, record.ours[t - 1], state]
            problem.add_bool_or(~is_in[t - 1, source], ~step, is_in[t, state])
            problem.add_bool_or(~is_in[t - 1, source], step, ~is_in[t, state])
        # States are numbered as they are first met, which rules out all renumberings.
        problem.add_bool_or(~has_seen[t, state], has_seen[t - 1, state], is_in[t, state])
        if state:
            problem.add_implication(is_in[t, state], has_seen[t - 1, state - 1])
    return leads_to
