"""Kernels that improve a policy. A node changes its edge only if that raises its height."""

from automata.digraph import edges_from, source_of
from automata.jit import kernel, prefetch, select, unsigned
from automata.types import Array


@kernel
def choose_greedily(
    targets: Array, degree: int | None, offsets: Array, weights: Array, policy: Array
) -> int:
    """Give each node its heaviest edge. Return the heaviest edge from a node to itself, or -1."""
    loop = -1
    for node in range(len(policy)):
        edge, stop = edges_from(node, degree, offsets)
        best = edge
        while edge < stop:
            weight = weights[unsigned(edge)]
            best = select(weight > weights[unsigned(best)], edge, best)
            if targets[unsigned(edge)] == node and (loop < 0 or weight > weights[loop]):
                loop = edge
            edge += 1
        policy[node] = best
    return loop


@kernel
def sweep(
    targets: Array,
    degree: int | None,
    offsets: Array,
    order: Array,
    weights: Array,
    gain: int,
    heights: Array,
    policy: Array,
    queue: Array,
) -> int:
    """Update each node once, in ``order`` or else last first. Queue and count those that rose."""
    risen = 0
    for place in range(len(policy)):
        node = order[place] if len(order) else len(policy) - 1 - place
        best = before = heights[unsigned(node)] + gain
        choice = policy[unsigned(node)]
        edge, stop = edges_from(node, degree, offsets)
        while edge < stop:
            offer = weights[unsigned(edge)] + heights[targets[unsigned(edge)]]
            choice = select(offer > best, edge, choice)
            best = select(offer > best, offer, best)
            edge += 1
        heights[unsigned(node)] = best - gain
        policy[unsigned(node)] = choice
        queue[unsigned(risen)] = node
        risen += best > before
    return risen


@kernel
def finishing_order(
    targets: Array,
    degree: int | None,
    offsets: Array,
    policy: Array,
    stack: Array,
    tried: Array,
    order: Array,
) -> None:
    """List the nodes as a depth-first search from node 0 leaves them, policy edges first.

    ``tried[node]`` is 0 until the node is found, and then 1 more than its edges tried so far.
    """
    depth = finished = node = 0
    tried[0] = 1
    while depth >= 0:
        first, stop = edges_from(node, degree, offsets)
        turn = tried[unsigned(node)] - 1
        if turn < stop - first:
            tried[unsigned(node)] += 1
            edge = policy[unsigned(node)] + turn
            target = targets[unsigned(edge if edge < stop else edge - (stop - first))]
            if not tried[target]:
                tried[target] = 1
                stack[unsigned(depth)] = node
                depth += 1
                node = target
        else:
            order[unsigned(finished)] = node
            finished += 1
            depth -= 1
            node = stack[depth]


@kernel
def link_by_target(targets: Array, last_into: Array, earlier: Array) -> None:
    """Chain the edges into each node. A link is an edge's number plus 1, and 0 ends the chain."""
    for edge in range(len(targets)):
        earlier[edge] = last_into[targets[edge]]
        last_into[targets[edge]] = edge + 1


@kernel
def propagate(
    degree: int | None,
    offsets: Array,
    last_into: Array,
    earlier: Array,
    is_queued: Array,
    waiting: int,
    turns: int,
    weights: Array,
    gain: int,
    heights: Array,
    policy: Array,
    queue: Array,
) -> int:
    """Offer up to ``turns`` queued nodes to their predecessors. Return how many still wait.

    The queue is a ring that holds every node that has risen since it was last offered.
    """
    size = len(queue)
    for place in range(waiting):
        is_queued[queue[place]] = 1
    tail = waiting
    for head in range(turns):
        if not waiting:
            break
        if waiting > 16 and head + 16 < size:
            prefetch(last_into, queue[head + 16])
            prefetch(heights, queue[head + 16])
            soon = last_into[queue[head + 8]] - 1
            prefetch(weights, soon)
            prefetch(earlier, soon)
            prefetch(heights, soon >> 1)
        node = queue[head]
        is_queued[node] = 0
        waiting -= 1
        height = heights[node] - gain
        edge = last_into[node] - 1
        while edge >= 0:
            source = unsigned(source_of(edge, degree, offsets))
            offer = height + weights[unsigned(edge)]
            if offer > heights[source]:
                heights[source] = offer
                policy[source] = edge
                if not is_queued[source]:
                    is_queued[source] = 1
                    queue[unsigned(tail)] = source
                    tail = tail + 1 if tail + 1 < size else 0
                    waiting += 1
            edge = earlier[unsigned(edge)] - 1
    return waiting
