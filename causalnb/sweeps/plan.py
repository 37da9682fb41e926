"""A checked sweep, any cell of which can be computed, here or on a worker."""

import contextlib
import inspect
import pickle
from collections.abc import Callable, Mapping
from typing import Any

from causalnb.analyses import analysis_called, analysis_of
from causalnb.errors import InputError
from causalnb.options import SEED, Option
from causalnb.results.base import Result
from causalnb.results.pairs import as_pairs
from causalnb.runtime.stages import StageCache, sharing
from causalnb.sweeps import grid as grids
from causalnb.sweeps.data import Sampler, graph_inputs, is_file, read_files, tables_in
from causalnb.sweeps.outcomes import BadTruth, Outcome, outcome_of
from causalnb.tables.gather import reading_of
from causalnb.tables.read_edges import read_edges

_RUNS = Option("runs", 1, "Repeats of each setting.", int, low=1, high=grids.MOST_CELLS)


class Plan:
    """The cells of a sweep: cell number = setting number x runs + run. See `sweep`."""

    def __init__(
        self,
        function: Callable[..., Any] | str,
        /,
        *args: Any,
        grid: Mapping[str, Any] | None = None,
        runs: int = 1,
        subsample: float | None = None,
        truth: Any = None,
        seed: int = 0,
        **fixed: Any,
    ) -> None:
        self.function = _analysis(function)
        self.runs, self.seed = _RUNS.check(runs), SEED.check(seed)
        self.grid, self.settings = grids.expand({} if grid is None else grid, self.runs)
        self._keywords = grids.keywords(self.function, len(args), self.settings, fixed)
        parameters = inspect.signature(self.function).parameters
        self._seeded = "seed" in parameters
        by_place = [name for name, p in parameters.items() if p.kind <= p.POSITIONAL_OR_KEYWORD]
        names = (*by_place, *(f"argument {place + 1}" for place in range(len(by_place), len(args))))
        self._positional, self.fixed = names[: len(args)], tuple(fixed)
        given = dict(zip(names, args, strict=False)) | fixed | {"truth": truth}
        declared = analysis_of(self.function)
        reading = reading_of(fixed) if declared else {}
        self.arguments = read_files({k: _graph(k, value) for k, value in given.items()}, reading)
        self.truth = self.arguments.pop("truth")
        self.sampler = None
        if subsample is not None:
            self.sampler = Sampler(self.arguments, subsample, reading if declared else None)
        if self.sampler is not None:
            _refuse_tables_in_grid(self.grid)
        self._cache = StageCache()
        self._pin()
        own_truth = declared and getattr(declared.result, "against", None) is not Result.against
        if self.truth is not None and not isinstance(self.truth, str) and not own_truth:
            with sharing(self._cache):
                as_pairs(self.truth, "truth")

    def __len__(self) -> int:
        return len(self.settings) * self.runs

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._pin()

    def _pin(self) -> None:
        tables = tables_in(self.arguments) if self.sampler is None else self.sampler.frames
        graphs = [self.truth, *map(self.arguments.get, ("mi", *graph_inputs()))]
        for value in (*tables.values(), *graphs):
            # What cannot be pickled cannot be the argument of a stage either.
            with contextlib.suppress(pickle.PicklingError, TypeError, AttributeError):
                self._cache.pin(value)

    def result(self, cell: int) -> Any:
        """What the analysis returns in one cell. Run r has the seed ``seed + r``."""
        cell = Option("cell", 0, "", int, low=0, high=len(self) - 1).check(cell)
        setting, run = divmod(cell, self.runs)
        with sharing(self._cache):
            given = self.arguments
            if self.sampler is not None:
                given = self.sampler.draw(given, self.seed, run)
            keywords = {name: given.get(name, v) for name, v in self._keywords[setting].items()}
            if self.sampler is not None:
                keywords |= self.sampler.settled
            if self._seeded:
                keywords["seed"] = (keywords.get("seed", self.seed) + run) % 2**63
            return self.function(*(given[name] for name in self._positional), **keywords)

    def outcome(self, cell: int) -> Outcome:
        """What the sweep keeps of one cell, or why it failed."""
        try:
            result = self.result(cell)
            with sharing(self._cache):
                return outcome_of(cell, result, self.truth)
        except BadTruth:
            raise
        except Exception as error:
            return failure(cell, error)


def failure(cell: int, error: BaseException) -> Outcome:
    """The outcome of a cell that raised `error`."""
    return Outcome(cell, {}, error=f"{type(error).__name__}: {error}"[:1000])


def _analysis(function: Any) -> Callable[..., Any]:
    if isinstance(function, str):
        function = analysis_called(function).function
    if not callable(function):
        raise InputError(
            "the first argument must be the analysis itself, such as cn.orient, "
            f"not {type(function).__name__}"
        )
    return function


def _graph(name: str, value: Any) -> Any:
    """A graph's file is read here, since a worker may not see it."""
    if name in ("truth", *graph_inputs()) and is_file(value):
        return read_edges(value)
    return value


def _refuse_tables_in_grid(grid: Mapping[str, list[Any]]) -> None:
    for name, values in grid.items():
        if any(tables_in({name: value}) for value in values):
            raise InputError(
                f"subsample= cannot cut the tables in grid[{name!r}]; "
                "pass them as fixed options, or name their columns"
            )
