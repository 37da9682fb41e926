"""The controls of a sweep that depend on its analysis, made from that one's declaration."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from causalnb.analyses import analysis_of
from causalnb.errors import InputError
from causalnb.jupyter.panels.blocks import named_tables
from causalnb.jupyter.panels.calls import Term, mapping
from causalnb.jupyter.panels.controls import OptionForm, passed_on
from causalnb.jupyter.panels.design import KEYWORDS
from causalnb.jupyter.panels.pickers import Picker
from causalnb.jupyter.panels.ranges import GridForm
from causalnb.jupyter.panels.sources import Sources, is_graph, is_table, members
from causalnb.sweeps.grid import name_of

#: The keywords of `sweep` itself: what to compute, and where.
OWN = ("grid", "runs", "subsample", "truth")
WHERE = ("n_jobs", "client", "checkpoint")


def _is_blocks(value: Any) -> bool:
    return isinstance(value, dict) and len(value) > 1 and all(map(is_table, value.values()))


_SUITS = {"table": is_table, "blocks": _is_blocks, "graph": is_graph}
_SUITS["tables"] = lambda value: is_table(value) or _is_blocks(value)


class AnalysisForm:
    """The `inputs`, `options` and `grid` of one function, and the keywords `passed` to it."""

    def __init__(
        self,
        sources: Sources,
        function: Term,
        arguments: list[Term],
        given: Mapping[str, Term],
        on_change: Callable[[], None],
    ) -> None:
        self.function, self._on_change = sources.add(function), on_change
        self.inputs = [Picker(sources, *each) for each in _inputs(function.value, arguments)]
        for picker in self.inputs:
            picker.on_change.append(on_change)
        passed = passed_on(function.value, given, *OWN, *WHERE, varied=True)
        designed = set(KEYWORDS) & set(inspect.signature(function.value).parameters)
        self.passed = {name: sources.add(t) for name, t in passed.items() if name not in designed}
        self.options = OptionForm(function.value, given, self._regrid)
        declared = [control.option for control in self.options.controls]
        #: The options that decide which of the others are read.
        self.leading = {name for option in declared for name in option.when}
        self.grid = GridForm(sources, declared, given.get("grid"), self._regrid)
        self._arrange()

    def _arrange(self) -> None:
        self.options.vary(self.grid.ticked())
        self.grid.offer({control.option.name for control in self.options.applicable()})

    def _regrid(self) -> None:
        self._arrange()
        self._on_change()

    def carried_over(self, function: Any) -> tuple[list[Term], dict[str, Term]]:
        """The data and keywords that another analysis takes under the same names."""
        ours, theirs = (analysis_of(each) for each in (self.function.value, function))
        shared = (
            zip(ours.inputs, theirs.inputs, self.inputs, strict=False) if ours and theirs else ()
        )
        arguments = []
        for mine, other, picker in shared:
            if mine != other or (term := picker.term) is None:
                break
            arguments.append(term)
        taken = inspect.signature(function).parameters
        return arguments, {name: term for name, term in self.passed.items() if name in taken}


def _inputs(function: Any, arguments: list[Term]) -> list[tuple[str, Any, Term | None]]:
    """For each input its label, what suits it, and what the command gave for it."""
    inputs = {f"Input {k + 1}": is_table for k in range(len(arguments))}
    if (declared := analysis_of(function)) is not None:
        inputs, first = {i.label: _SUITS[i.kind] for i in declared.inputs}, declared.inputs[0]
        if arguments and first.kind == "blocks" and not _is_blocks(arguments[0].value):
            arguments = [mapping(named_tables(arguments))]
        elif arguments and first.kind == "table":
            arguments = [members(arguments[0]).get(first.name, arguments[0]), *arguments[1:]]
    if len(arguments) > len(inputs):
        raise InputError(f"{name_of(function)} takes {len(inputs)} table(s), not {len(arguments)}")
    firsts = [*arguments, *[None] * len(inputs)]
    return [(*each, first) for each, first in zip(inputs.items(), firsts, strict=False)]
