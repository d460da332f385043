"""The halving algorithm L1, which learns a threshold on our own payoff (Lemma 4.2)."""


class ThresholdLearner:
    """Plays the move that it expects of a `Threshold` adversary, by bisecting on theta.

    In N rounds it makes at most ``2 log2(N) + 1`` mistakes, so at contract it earns
    ``theta - eps`` within ``O(log(1/eps) / eps)`` rounds (Lemma 4.2). A round takes constant time.

    >>> from automata.game import CONTRACT
    >>> from automata.match import play
    >>> from automata.statistical import Threshold
    >>> round(play(ThresholdLearner(), Threshold(0.37), CONTRACT, 1000).payoff, 2)
    0.37
    """

    def __init__(self) -> None:
        # Theta lies in (low, high]. Each is a numerator and a denominator, as is p11.
        self._low, self._high = (0, 1), (1, 1)
        self._paid = self._rounds = 0

    def act(self) -> int:
        (low, low_of), (high, high_of) = self._low, self._high
        midpoint = low * high_of + high * low_of, 2 * low_of * high_of
        return int(_is_below(self._share(), midpoint))

    def observe(self, ours: int, theirs: int) -> None:
        share = self._share()
        if not theirs and _is_below(share, self._high):
            self._high = share
            if not _is_below(self._low, share):  # no threshold fits, so forget the older bound
                self._low = 0, 1
        elif theirs and not _is_below(share, self._low):
            self._low = share
            if not _is_below(share, self._high):
                self._high = 1, 1
        self._paid += int(ours & theirs)
        self._rounds += 1

    def _share(self) -> tuple[int, int]:
        return self._paid, self._rounds or 1


def _is_below(left: tuple[int, int], right: tuple[int, int]) -> bool:
    return left[0] * right[1] < right[0] * left[1]
