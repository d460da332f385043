"""``outplay sweep``."""

from pathlib import Path
from typing import Annotated

import typer

from outplay.cli.common import JsonOption, progress_bar, report, writing


def sweep(
    plan: Annotated[Path, typer.Argument(metavar="PLAN.toml", help="The grid of runs.")],
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="FILE.csv", help="Gets one row a run.")
    ],
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The summary picture. [default: OUT-summary.png]"),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Local processes. [default: one a core]")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
    ] = None,
    timings: Annotated[bool, typer.Option("--timings", help="Add a column of seconds.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Run a grid of adversaries, games, players or planners, and seeds.

    If it is stopped, the same command goes on where it left off. A plan looks like this:

    \b
      adversaries = ["grudger", {kind = "psa", states = [5, 10]}]
      games = ["prisoners-dilemma", "contract"]
      players = ["learner", "tit-for-tat"]
      rounds = 1000
      seeds = 3
    """
    from outplay.pictures.formats import picture_format
    from outplay.pictures.summary import draw_sweep
    from outplay.sweeps import sweep as sweeps

    plot = plot or out.with_name(f"{out.stem}-summary.png")
    picture_format(plot)
    with writing(), progress_bar("Sweeping") as progress:
        done = sweeps.sweep(
            plan, out, workers=workers, scheduler=scheduler, timings=timings, progress=progress
        )
        draw_sweep(done.rows, plot)
    lines = [f"wrote {done.runs:,} runs to {out} and a summary to {plot}"]
    if done.resumed:
        lines.append(f"{done.resumed:,} of them were there already")
    if done.failed:
        first = next(row for row in done.rows if row["error"])
        lines.append(f"{done.failed:,} failed; the first is run {first['run']}: {first['error']}")
    counts = {"runs": done.runs, "resumed": done.resumed, "failed": done.failed}
    report(as_json, {"file": str(out), "plot": str(plot), **counts}, lines)
