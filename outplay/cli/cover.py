"""``outplay cover``."""

import math
from typing import Annotated

import typer

from outplay.cli.common import (
    AdversaryArgument,
    JsonOption,
    SeedOption,
    count,
    progress_bar,
    report,
)


def cover(
    adversary: AdversaryArgument,
    effort: Annotated[
        int, typer.Option(parser=count, metavar="STEPS", help="The most steps to spend.")
    ] = 5 * 10**8,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Find how many rounds of random play it takes to see every state."""
    from automata.automaton import as_automaton
    from automata.cover.cover_time import cover_time
    from automata.names import label
    from outplay.lookup import find_adversary

    automaton = as_automaton(find_adversary(adversary))
    with progress_bar("Walking") as progress:
        found = cover_time(automaton, seed, effort=effort, progress=progress)
    witness = found.witness and [label(automaton.state_names, state) for state in found.witness]
    sureness = "certain" if found.confidence == 1 else f"{found.confidence:.0%} confidence"
    if witness:
        answer = f"infinite: state {witness[0]} never leads to state {witness[1]}"
    elif math.isinf(found.upper):
        lower = f"{found.lower:,}" if found.lower < 1e20 else f"{found.lower:.2g}"
        answer = f"at least {lower} rounds ({sureness}); too long to walk within --effort"
    elif found.lower == found.upper and found.confidence == 1:
        answer = f"{found.lower:,} round{'s' * (found.lower != 1)} (exact)"
    else:
        answer = f"{found.lower:,} to {found.upper:,} rounds ({sureness})"
    fields = {"states": automaton.n_states, **vars(found), "witness": witness}
    report(as_json, fields, [f"adversary   {automaton!r}", f"cover time  {answer}"])
