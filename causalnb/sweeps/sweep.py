"""Running an analysis over a grid of options and repeated subsamples."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from typing import Any

import numpy as np
import pandas as pd

from causalnb.errors import InputError
from causalnb.results.base import Record
from causalnb.results.sweep import Sweep
from causalnb.runtime.scope import on_cluster, running_on
from causalnb.runtime.tasks import stream_tasks
from causalnb.sweeps.checkpoint import Checkpoint
from causalnb.sweeps.grid import label, name_of
from causalnb.sweeps.outcomes import Edge, Outcome
from causalnb.sweeps.plan import Plan, failure
from causalnb.tables.steps import Step

_LEADING_METRICS = ("right", "f05")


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
) -> Sweep:
    """Compute a plan's cells. After each, `on_cell` gets a function that gives the Sweep so far."""
    tally = _Tally(plan)
    with running_on(n_jobs, client):
        file = None if checkpoint is None else Checkpoint(checkpoint, plan)
        while file is not None and file.finished:
            tally.add(file.finished.popitem()[1])
        # Run by run, since the cells of one subsample are those that share stages.
        cells = sorted(set(range(len(plan))) - set(tally.rows), key=lambda c: (c % plan.runs, c))
        with closing(_outcomes(plan, cells, file)) as outcomes:
            for outcome in outcomes:
                tally.add(outcome)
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
        with closing(stream_tasks(_compute, some, plan, file, label="cells")) as finished:
            yield from (outcome for _, outcome in finished)


def _remote_outcomes(plan: Plan, cells: list[int], file: Checkpoint | None) -> Iterator[Outcome]:
    with closing(
        stream_tasks(_compute, cells, plan, None, label="cells", lost=failure)
    ) as finished:
        for _, outcome in finished:
            if file is not None:
                file.keep(outcome)
            yield outcome


class _Tally:
    """The finished cells. Edges are only counted, so memory does not grow with cells x edges."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.graphs = plan, 0
        self.rows: dict[int, Outcome] = {}
        self.first = Outcome(len(plan), {})  # the cell whose steps stand for all
        self.edges: Counter[Edge] = Counter()
        self.labels = {
            name: [label(value, at) for at, value in enumerate(values)]
            for name, values in plan.grid.items()
        }

    def add(self, outcome: Outcome) -> None:
        self.rows[outcome.cell] = outcome._replace(edges=None, steps=())
        if outcome.steps and outcome.cell < self.first.cell:
            self.first = outcome
        self.graphs += outcome.edges is not None
        self.edges.update(outcome.edges or ())

    def sweep(self) -> Sweep:
        plan, outcomes = self.plan, [self.rows[cell] for cell in sorted(self.rows)]
        cells = pd.Index([outcome.cell for outcome in outcomes], int, name="cell")
        design, stride = {}, len(plan)
        for name, labels in self.labels.items():
            stride //= len(labels)
            mixed = None in labels or any(isinstance(each, tuple) for each in labels)
            values = pd.Series(labels, dtype=object if mixed else None)
            design[name] = values.iloc[cells // stride % len(labels)].set_axis(cells)
        found = pd.DataFrame([outcome.values for outcome in outcomes], cells)
        found.columns = [f"{c}_found" if c in (*design, "run", "error") else c for c in found]
        errors = pd.Series([outcome.error for outcome in outcomes], cells, object, "error")
        table = pd.DataFrame(design | {"run": cells % plan.runs}, cells).join([found, errors])
        numeric = [name for name in found.select_dtypes("number") if found[name].notna().any()]
        leading = [name for name in _LEADING_METRICS if name in numeric]
        metrics = tuple(dict.fromkeys([*leading, *numeric]))
        record = self._record(max((outcome.n for outcome in outcomes), default=0))
        edges = self._edge_shares()
        return Sweep(record, table, edges, tuple(design), metrics, plan.truth is not None)

    def _record(self, n: int) -> Record:
        plan, sampler = self.plan, self.plan.sampler
        options = {"function": name_of(plan.function), "runs": plan.runs}
        options["grid"] = {name: tuple(labels) for name, labels in self.labels.items()}
        options["subsample"] = sampler and sampler.size
        options["fixed"] = {name: label(plan.arguments[name], 0) for name in plan.fixed}
        steps = [Step.of(kind, **facts) for kind, facts in self.first.steps]
        if sampler is None:
            return Record.of("sweep", options, plan.seed, n, (), steps)
        steps = [*sampler.steps, *(step for step in steps if step.kind != "positions")]
        return Record.of("sweep", options, plan.seed, n or sampler.size, sampler.lost, steps)

    def _edge_shares(self) -> pd.DataFrame:
        found: Counter[Edge] = Counter()
        linked: Counter[tuple[Any, Any]] = Counter()
        for (a, b, directed), count in self.edges.items():
            pair = (a, b) if str(a) < str(b) else (b, a)
            found[(a, b, True) if directed else (*pair, False)] += count
            linked[pair] += count
        ranked = sorted(found, key=lambda edge: (-found[edge], str(edge[0]), str(edge[1]), edge[2]))
        either = [linked.get((a, b)) or linked[b, a] for a, b, _ in ranked]
        columns = {
            "source": pd.Series([edge[0] for edge in ranked], dtype=object),
            "target": pd.Series([edge[1] for edge in ranked], dtype=object),
            "directed": np.array([edge[2] for edge in ranked], bool),
            "share": np.array([found[edge] for edge in ranked]) / max(1, self.graphs),
            "linked": np.minimum(1.0, np.array(either) / max(1, self.graphs)),
        }
        return pd.DataFrame(columns)
