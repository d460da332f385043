"""Build a PSA from the signatures that words have from all of its states (Theorem 5.1)."""

from collections.abc import Callable

from automata.errors import ModelError
from planners.learning.bias_estimator import Signature

Word = tuple[int, ...]
Coin = tuple[int, ...]
AllSignatures = Callable[[Word], set[Signature]]


class _NotHoming(Exception):
    """Two states show the anchor's signature and yet differ later in ``word``."""

    def __init__(self, word: Word) -> None:
        self.word = word


def learn_table(
    all_signatures: AllSignatures, tour: Word, n_ours: int, states: int
) -> tuple[list[list[int]], list[Coin]]:
    """Return the transitions and the coins of the smallest PSA with these signatures.

    ``tour`` must visit every state from any start. A homing sequence stands in for a reset: of
    all the signatures, only those that begin with one fixed signature of it are read. Each time
    that it fails to home it grows, and then tells one more pair of states apart.
    """
    homing: Word = (0,)
    for _ in range(states):
        try:
            return _observe(_Anchored(all_signatures, homing).coin_after, tour, n_ours, states)
        except _NotHoming as failure:
            homing = failure.word
    raise ModelError(f"it has more than {states} states")


class _Anchored:
    """The coins that follow one signature of a word that is hoped to be a homing sequence."""

    def __init__(self, all_signatures: AllSignatures, homing: Word) -> None:
        self._all_signatures, self._homing = all_signatures, homing
        self._anchor = min(all_signatures(homing))
        self._coins: dict[Word, Coin] = {}

    def coin_after(self, word: Word) -> Coin:
        if word not in self._coins:
            asked, skip = (*self._homing, *word, 0), len(self._homing)
            found = [each for each in self._all_signatures(asked) if each[:skip] == self._anchor]
            if not found:
                raise ModelError("it showed a sequence of coins once and never again")
            for length, coins in enumerate(zip(*found, strict=True), start=1):
                if len(set(coins)) > 1:
                    raise _NotHoming(asked[:length])
            self._coins |= {word[:length]: coin for length, coin in enumerate(found[0][skip:])}
        return self._coins[word]


def _observe(
    coin_after: Callable[[Word], Coin], tour: Word, n_ours: int, states: int
) -> tuple[list[list[int]], list[Coin]]:
    """Rows are the tour's prefixes. Add suffixes until equal rows have equal successors."""
    coin_after(tour)  # which answers for all of its prefixes at once
    prefixes = [tour[:length] for length in range(len(tour) + 1)]
    suffixes: list[Word] = [()]

    def row(prefix: Word) -> tuple[Coin, ...]:
        return tuple(coin_after(prefix + suffix) for suffix in suffixes)

    while len(suffixes) <= states:
        firsts: dict[tuple[Coin, ...], Word] = {}
        twins = ((prefix, firsts.setdefault(row(prefix), prefix)) for prefix in prefixes)
        parting = (
            (action, *suffix)
            for prefix, twin in twins
            for action in range(n_ours)
            for suffix in suffixes
            if coin_after((*prefix, action, *suffix)) != coin_after((*twin, action, *suffix))
        )
        if new_suffix := next(parting, None):
            suffixes.append(new_suffix)
            continue
        numbers = {each: number for number, each in enumerate(firsts)}
        successors = [[row((*first, a)) for a in range(n_ours)] for first in firsts.values()]
        if any(each not in numbers for rows in successors for each in rows):
            raise ModelError("a random walk missed some of its states")
        if len(numbers) <= states:
            return [[numbers[each] for each in rows] for rows in successors], [r[0] for r in firsts]
        break
    raise ModelError(f"it has more than {states} states")
