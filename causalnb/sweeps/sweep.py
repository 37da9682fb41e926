"""Running an analysis over a grid of options and repeated subsamples."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from typing import Any

from causalnb.errors import InputError
from causalnb.results.sweep import Sweep
from causalnb.runtime.progress import announce, progress
from causalnb.runtime.scope import on_cluster, running_on
from causalnb.runtime.tasks import stream_tasks
from causalnb.sweeps.checkpoint import Checkpoint
from causalnb.sweeps.outcomes import Outcome
from causalnb.sweeps.plan import Plan, failure
from causalnb.sweeps.tally import Tally


def sweep(
    function: Callable[..., Any] | str,
    /,
    *args: Any,
    grid: Mapping[str, Any] | None = None,
    runs: int = 1,
    subsample: float | None = None,
    truth: Any = None,
    seed: int = 0,
    n_jobs: int | None = None,
    client: Any = None,
    checkpoint: str | os.PathLike[str] | None = None,
    **fixed_options: Any,
) -> Sweep:
    """Call ``function(*args, **setting, **fixed_options)`` for each setting of a grid.

    Steps that settings have in common are computed once. A cell that fails is recorded in the
    table's `error` column, and the rest go on.

    Parameters
    ----------
    function
        An analysis such as ``cn.orient``, or your own function that returns a Direction, a
        CausalGraph, a number, or a dict of numbers.
    grid
        Values for each option to vary, as in ``{"bins": [3, 5], "order": ["max", "avg"]}``.
    runs
        Repeats of each setting. Run r has the seed ``seed + r``.
    subsample
        The number, or the share, of samples in each run; the same in all tables and settings.
    truth
        A graph to score against; for two blocks also "x->y", "y->x" or "independent".
    n_jobs, client
        Threads, or a ``dask.distributed.Client``. The result is the same.
    checkpoint
        A file that keeps finished cells, from which the same call resumes.

    Examples
    --------
    >>> def power(x, exponent):
    ...     return x**exponent
    >>> sweep(power, 2, grid={"exponent": [1, 2, 3]}).table["value"].tolist()
    [2, 4, 8]
    """
    design = {"grid": grid, "runs": runs, "subsample": subsample, "truth": truth, "seed": seed}
    with running_on(n_jobs, client):
        return run_sweep(Plan(function, *args, **design, **fixed_options), checkpoint=checkpoint)


def run_sweep(
    plan: Plan,
    on_cell: Callable[[Callable[[], Sweep]], None] | None = None,
    n_jobs: int | None = None,
    client: Any = None,
    checkpoint: str | os.PathLike[str] | None = None,
    tally: Tally | None = None,
) -> Sweep:
    """Compute the cells that the `tally` and the checkpoint lack.

    After each, `on_cell` gets a function that gives the Sweep so far.
    """
    tally = tally or Tally(plan)
    with running_on(n_jobs, client):
        file = None if checkpoint is None else Checkpoint(checkpoint, plan)
        while file is not None and file.finished:
            tally.add(file.finished.popitem()[1])
        if tally.rows:
            origin = "" if checkpoint is None else f" from {os.path.basename(checkpoint)}"
            announce(f"Resumed{origin}: {len(tally.rows):,} of {len(plan):,} cells were finished.")
        # Run by run, since the cells of one subsample are those that share stages.
        cells = sorted(set(range(len(plan))) - set(tally.rows), key=lambda c: (c % plan.runs, c))
        with (
            closing(_outcomes(plan, cells, file)) as outcomes,
            progress("cells", len(plan), len(tally.rows)) as advance,
        ):
            for outcome in outcomes:
                tally.add(outcome)
                advance()
                if on_cell is not None:
                    on_cell(tally.sweep)
    errors = {outcome.error for outcome in tally.rows.values()}
    if len(errors) == 1 and (error := errors.pop()) and error.startswith("InputError: "):
        raise InputError(error.removeprefix("InputError: "))  # the data's fault, not a setting's
    return tally.sweep()


def _compute(cell: int, plan: Plan, file: Checkpoint | None) -> Outcome:
    outcome = plan.outcome(cell)
    if file is not None:
        file.keep(outcome)
    return outcome


def _outcomes(plan: Plan, cells: list[int], file: Checkpoint | None) -> Any:
    if on_cluster():
        return _remote_outcomes(plan, cells, file)
    return _local_outcomes(plan, cells, file)


def _local_outcomes(plan: Plan, cells: list[int], file: Checkpoint | None) -> Iterator[Outcome]:
    # The first cell computes most shared stages. Alone, it can use every thread for them.
    for some in (cells[:1], cells[1:]):
        with closing(stream_tasks(_compute, some, plan, file)) as finished:
            yield from (outcome for _, outcome in finished)


def _remote_outcomes(plan: Plan, cells: list[int], file: Checkpoint | None) -> Iterator[Outcome]:
    with closing(stream_tasks(_compute, cells, plan, None, lost=failure)) as finished:
        for _, outcome in finished:
            if file is not None:
                file.keep(outcome)
            yield outcome
