"""What a sweep keeps of each cell's result: a few numbers, and its edges."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from causalnb.errors import InputError, unknown
from causalnb.results.base import Result
from causalnb.results.direction import BACKWARD, FORWARD, INDEPENDENT, UNDECIDED, Direction
from causalnb.results.evaluate import evaluate
from causalnb.results.graph import CausalGraph
from causalnb.results.pairs import as_pairs

Edge = tuple[Any, Any, bool]  # source, target, directed


class Outcome(NamedTuple):
    """One finished cell, in plain values that JSON can hold."""

    cell: int
    values: dict[str, Any]
    edges: list[Edge] | None = None  # None for a result that is no graph
    n: int = 0
    error: str | None = None
    steps: Sequence[Any] = ()  # the kind and the facts of what was done to the data


class BadTruth(InputError):
    """The truth cannot score this analysis, which no other setting will mend."""


def outcome_of(cell: int, result: Any, truth: Any) -> Outcome:
    """Measure a result, and score it if there is a `truth`."""
    try:
        scores = {} if truth is None else _scores(result, truth)
    except InputError as error:
        raise BadTruth(str(error)) from None
    edges = _edges(result)
    values = {name: _plain(value) for name, value in (scores | _measures(result, edges)).items()}
    if not isinstance(result, Result):
        return Outcome(
            cell, values, edges, n if isinstance(n := getattr(result, "n", 0), int) else 0
        )
    steps = [(step.kind, step.facts) for step in result.record.steps]
    return Outcome(cell, values, edges, result.n, steps=steps)


def _plain(value: Any) -> Any:
    if isinstance(value, Integral | np.bool_):
        return int(value)
    return float(value) if isinstance(value, Real) else str(value)


def _is_network(result: Any) -> bool:
    return isinstance(result, pd.DataFrame) and result.index.equals(result.columns)


def _edges(result: Any) -> list[Edge] | None:
    if not isinstance(result, CausalGraph):
        return result.arrows() if isinstance(result, Result) else None
    table = vars(result)["edges"]  # only read, so the result's protective copy is not needed
    ends = [table[name].tolist() for name in ("source", "target")]
    if {*map(type, ends[0]), *map(type, ends[1])} != {str}:
        ends = [[_plain(label) for label in end] for end in ends]
    return list(zip(*ends, table["directed"].tolist(), strict=True))


def _measures(result: Any, edges: list[Edge] | None) -> dict[str, Any]:
    if isinstance(result, Result) and (own := result.measures()):
        return own
    if edges is not None:
        arrows = sum(map(itemgetter(2), edges))
        return {"arrows": arrows, "links": len(edges) - arrows}
    if _is_network(result):
        values = result.to_numpy()
        pairs, own = max(1, values.size - len(values)), values.diagonal()
        links = (np.count_nonzero(values) - np.count_nonzero(own)) // 2
        return {"links": links, "mean": (values.sum() - own.sum()) / pairs}
    if isinstance(result, Real):
        return {"value": result}
    if isinstance(result, pd.DataFrame):
        result = result.select_dtypes("number").mean()
    named = result if isinstance(result, Mapping | pd.Series) else getattr(result, "__dict__", {})
    found = {str(name): value for name, value in named.items() if isinstance(value, Real | str)}
    if not found:
        raise InputError(
            f"the analysis returned {type(result).__name__}; a sweep needs a Direction, "
            "a CausalGraph, a number, or a dict or Series of numbers"
        )
    return found


def _scores(result: Any, truth: Any) -> dict[str, Any]:
    if isinstance(result, Result) and (own := result.against(truth)) is not None:
        return own
    if not isinstance(result, Direction):
        return evaluate(result, truth).to_dict()
    true = _true_verdict(result, truth)
    both = [result.x, result.y]

    def matrix(verdict: str) -> pd.DataFrame:
        links = {FORWARD: [[0, 1], [0, 0]], BACKWARD: [[0, 0], [1, 0]], UNDECIDED: [[0, 1], [1, 0]]}
        return pd.DataFrame(links.get(verdict, [[0, 0], [0, 0]]), both, both)

    verdicts = {
        "right": result.verdict == true,
        "wrong": result.cause is not None and result.verdict != true,
    }
    return verdicts | evaluate(matrix(result.verdict), matrix(true)).to_dict()


def _true_verdict(result: Direction, truth: Any) -> str:
    """A pair's truth is a verdict, the name of the cause, or a graph that has both blocks."""
    if isinstance(truth, str):
        words = {result.x: FORWARD, result.y: BACKWARD}
        words |= {f"{result.x}->{result.y}": FORWARD, f"{result.y}->{result.x}": BACKWARD}
        words = {word: word for word in (FORWARD, BACKWARD, INDEPENDENT)} | words
        if (word := "->".join(map(str.strip, truth.split("->")))) not in words:
            raise unknown("truth", truth, words)
        return words[word]
    pairs = as_pairs(truth, "truth")
    for name in (result.x, result.y):
        if name not in pairs.nodes:
            raise unknown("block for this truth:", name, pairs.nodes)
    arrows = set(zip(*(pairs.nodes[end] for end in pairs.arrows()), strict=True))
    found = (result.x, result.y) in arrows, (result.y, result.x) in arrows
    return ((INDEPENDENT, BACKWARD), (FORWARD, UNDECIDED))[found[0]][found[1]]
