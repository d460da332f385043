"""The search for a verifier in CNF: unit propagation, pure literals, and CP-SAT where it pays."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from operator import or_

from hardness.nodes import Chances
from hardness.scenarios import solve_scenarios
from hardness.search import Part, Search, Settled, Steps, Task, members
from hardness.verifiers import Clause

MANY_MERLIN_BITS = 60
FEW_COINS = 8
TRIAL_STEPS_PER_CLAUSE = 10
_MAX_SCENARIO_CLAUSES = 10**6


class ClauseSearch(Search):
    """The search in which a check is a clause, kept as its set of literals."""

    def __init__(
        self, positions: Mapping[int, int], chances: Chances, clauses: Sequence[Clause]
    ) -> None:
        super().__init__(chances, len(clauses), counting=False)
        self._is_on_trial = False
        self._positions = (1 << 2 * len(chances)) // 3
        self._coins = _set_of(2 * at for at, chance in enumerate(chances) if chance is not None)
        sets = (_set_of(2 * positions[abs(x)] + (x > 0) for x in clause) for clause in clauses)
        self._clauses = [clause for clause in sets if not clause & self._negated(clause)]

    def _negated(self, literals: int) -> int:
        return (literals & self._positions) << 1 | literals >> 1 & self._positions

    def _after(self, sent: Sequence[int]) -> Settled:
        return self._propagate(self._clauses, _set_of(2 * at + bit for at, bit in enumerate(sent)))

    def _assign(self, checks: Part, literal: int) -> Settled:
        return self._propagate(checks, 1 << literal)

    def _propagate(self, clauses: Sequence[int], literals: int) -> Settled:
        """Make ``literals`` true, then each that a clause forces or that cannot hurt Merlin.

        A forced coin costs its chance, since the verifier rejects whenever it falls otherwise.
        """
        value: Fraction | int = 1
        assigned = literals
        coin_literals = 3 * self._coins
        while True:
            kept = ~self._negated(literals)
            clauses = [clause & kept for clause in clauses if not clause & literals]
            units = [clause for clause in clauses if clause.bit_count() < 2]
            if units:
                literals = reduce(or_, units)
                if 0 in units or literals & self._negated(literals):
                    return Settled(0, 0, ())
                for index in members(literals & coin_literals):
                    chance = self.chances[index >> 1]
                    assert chance is not None
                    value *= chance if index & 1 else 1 - chance
            else:
                present = reduce(or_, clauses, 0)
                literals = present & ~self._negated(present) & ~coin_literals
                if not literals:
                    return Settled(value, assigned, tuple(sorted(set(clauses))))
            assigned |= literals

    def _supports(self, checks: Part) -> list[int]:
        positions = self._positions
        return [(clause | clause >> 1) & positions for clause in checks]

    def _first_block(self, checks: Part) -> tuple[int, int, int]:
        """Return the coins, Merlin's bits, and the bits that one side sends before the other."""
        present = reduce(or_, checks)
        support = (present | present >> 1) & self._positions
        coins, merlins = support & self._coins, support & ~self._coins
        ahead, behind = (coins, merlins) if support & -support & coins else (merlins, coins)
        return coins, merlins, ahead & (behind & -behind) - 1

    def _pick(self, checks: Part) -> int:
        """Any bit of the first block may go first: take one that is in many short clauses."""
        block = 3 * self._first_block(checks)[2]
        if block.bit_count() == 2:
            return block.bit_length() - 1
        touched = [clause for clause in checks if clause & block]
        shortest = min(map(int.bit_count, touched))
        votes: dict[int, int] = {}
        for clause in touched:
            if (excess := clause.bit_count() - shortest) < 2:
                for index in members(clause & block):
                    votes[index] = votes.get(index, 0) + (1 if excess else 4)
        return max(votes, key=lambda index: (votes[index] + votes.get(index ^ 1, 0), votes[index]))

    def _branch(self, task: Task) -> Steps:
        coins, merlins, block = self._first_block(task.checks)
        if (
            self._is_on_trial
            or not block & merlins
            or merlins.bit_count() < MANY_MERLIN_BITS
            or coins.bit_count() > FEW_COINS
            or (size := len(task.checks) << coins.bit_count()) > _MAX_SCENARIO_CLAUSES
        ):
            return (yield from super()._branch(task))
        # Propagation alone often settles such a part, as when the bits are a circuit's gates.
        # So the search first gets about as long as CP-SAT needs just to set the problem up.
        self._is_on_trial = True
        try:
            outcome = self._run(super()._branch(task), TRIAL_STEPS_PER_CLAUSE * (size + 1000))
        finally:
            self._is_on_trial = False
        return outcome or solve_scenarios(task.checks, self.chances, coins)


def _set_of(indices: Iterable[int]) -> int:
    return reduce(or_, (1 << index for index in indices), 0)
