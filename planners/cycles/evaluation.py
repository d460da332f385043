"""Kernels that find a policy's cycles and what it earns from each node."""

from automata.jit import kernel, kernel_with, unsigned
from automata.types import Array


@kernel
def evaluate(
    targets: Array,
    weights: Array,
    policy: Array,
    heights: Array,
    successors: Array,
    in_degrees: Array,
    order: Array,
    cycle: Array,
    length: int,
    gain: int,
    anchor: int,
    long_length: int,
    lift: int,
) -> tuple[int, int, int]:
    """Return the gain, and the length and one node of the best cycle, whose edges fill ``cycle``.

    If that cycle is longer than ``long_length``, stopping at its anchor earns ``lift``, so that no
    node that leads there prefers to stop early. ``in_degrees`` is all 0 before and after.
    """
    n = len(policy)
    for node in range(n):
        successors[node] = target = targets[policy[node]]
        heights[node] = weights[policy[node]]
        in_degrees[target] += 1
    peeled = _peel(successors, in_degrees, order)

    # What is left are the cycles. Lay them in `order` one after another.
    end = peeled
    for node in range(n):
        begin, total = end, 0
        while in_degrees[unsigned(node)]:
            in_degrees[unsigned(node)] = 0
            order[unsigned(end)] = node
            end += 1
            total += heights[unsigned(node)]
            node = successors[unsigned(node)]
        if end > begin and -(-total // (end - begin)) > gain:
            gain, length, anchor = -(-total // (end - begin)), end - begin, node
            for place in range(length):
                cycle[place] = policy[order[begin + place]]

    bonus = lift if length > long_length else 0
    while end > peeled:
        first = successors[order[end - 1]]
        begin = end - 1
        while order[begin] != first:
            begin -= 1
        # No cycle earns anything net of the gain, so two laps hold the best place to stop.
        height = 0
        for _ in range(2):
            for place in range(end - 1, begin - 1, -1):
                node = order[unsigned(place)]
                stopped = bonus if node == anchor else 0
                heights[node] = height = max(stopped, height + weights[policy[node]] - gain)
        end = begin
    for place in range(peeled - 1, -1, -1):
        node = order[unsigned(place)]
        stopped = bonus if node == anchor else 0
        heights[node] = max(stopped, heights[successors[node]] + heights[node] - gain)
    return gain, length, anchor


@kernel_with(forceinline=True)
def _peel(successors: Array, in_degrees: Array, order: Array) -> int:
    """List the nodes that are on no cycle, each before its successor, and return their number."""
    peeled = head = 0
    for node in range(len(successors)):
        order[unsigned(peeled)] = node
        peeled += in_degrees[node] == 0
    while head < peeled:
        target = successors[order[unsigned(head)]]
        in_degrees[target] = left = in_degrees[target] - 1
        order[unsigned(peeled)] = target
        peeled += left == 0
        head += 1
    return peeled
