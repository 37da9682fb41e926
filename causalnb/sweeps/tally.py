"""From the finished cells of a sweep to its result."""

import threading
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from causalnb.results.base import Record
from causalnb.results.sweep import Sweep
from causalnb.sweeps.grid import label, name_of
from causalnb.sweeps.outcomes import Edge, Outcome
from causalnb.sweeps.plan import Plan
from causalnb.tables.steps import Step

_LEADING_METRICS = ("right", "f05")


class Tally:
    """The finished cells. Edges are only counted, so memory does not grow with cells x edges."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.graphs = plan, 0
        self._lock = threading.Lock()  # a panel looks while cells arrive
        self.rows: dict[int, Outcome] = {}
        self.first = Outcome(len(plan), {})  # the cell whose steps stand for all
        self.edges: Counter[Edge] = Counter()
        self.labels = {
            name: [label(value, at) for at, value in enumerate(values)]
            for name, values in plan.grid.items()
        }

    def add(self, outcome: Outcome) -> None:
        """Count a cell, once."""
        with self._lock:
            if outcome.cell in self.rows:
                return
            self.rows[outcome.cell] = outcome._replace(edges=None, steps=())
            if outcome.steps and outcome.cell < self.first.cell:
                self.first = outcome
            self.graphs += outcome.edges is not None
            self.edges.update(outcome.edges or ())

    def sweep(self) -> Sweep:
        """The result so far."""
        with self._lock:
            return self._sweep()

    def _sweep(self) -> Sweep:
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
