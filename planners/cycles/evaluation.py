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
    long_length: int,
    lift: int,
) -> tuple[int, int]:
    """Return the new gain and the length of the best cycle, whose edges go into ``cycle``.

    ``in_degrees`` is all 0 before and after. A best cycle longer than ``long_length`` starts at
    height ``lift``, so that no node that leads into it prefers to stop.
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
            gain, length = -(-total // (end - begin)), end - begin
            for place in range(length):
                cycle[place] = policy[order[begin + place]]

    while end > peeled:
        first = successors[order[end - 1]]
        begin = end - 1
        while order[begin] != first:
            begin -= 1
        height = lift if policy[first] == cycle[0] and length > long_length else 0
        # No cycle earns anything net of the gain, so two laps hold the best place to stop.
        for _ in range(1 if height else 2):
            for place in range(end - 1, begin - 1, -1):
                node = order[unsigned(place)]
                heights[node] = height = max(0, height + weights[policy[node]] - gain)
        end = begin
    for place in range(peeled - 1, -1, -1):
        node = order[unsigned(place)]
        heights[node] = max(0, heights[successors[node]] + heights[node] - gain)
    return gain, length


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
