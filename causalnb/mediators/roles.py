"""What may stand as exposure, mediator and outcome, and what they are called."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from causalnb.errors import InputError
from causalnb.mediators.first_path import column_spans
from causalnb.runtime.scope import check_cancelled
from causalnb.statistics.bins import ranks
from causalnb.tables.encode import Block
from causalnb.tables.naming import own_name
from causalnb.tables.order import filled_scores, standardise_present

ROLES = ("exposure", "mediators", "outcome")
_SAME, _ALIKE = 0.999, 0.3  # correlations: of one measurement, and worth a closer look
_TIME = re.compile(r"time|surv|follow|duration|futime|(^|[^a-z])(os|pfs|dfs|rfs|days|months)\b")
_EVENT = re.compile(r"event|status|censor|cens\b|death|dead|died|deceased|relapse|recur")


@dataclass(frozen=True)
class Roles:
    """The user's tables by name: the exposure, each block of mediators, and the outcome."""

    tables: dict[str, Any]
    mediators_name: str

    @classmethod
    def of(cls, exposure: Any, mediators: Any, outcome: Any, names: Any) -> "Roles":
        """Name the arguments: by `names`, or else as they call themselves."""
        given = exposure, mediators, outcome
        if names is None:
            names = [_own_name(table) or role for table, role in zip(given, ROLES, strict=True)]
            names = names if len(set(names)) == len(ROLES) else ROLES
        elif not isinstance(names, list | tuple) or len(names) != len(ROLES):
            raise InputError(f"names must be three names, not {names!r}")
        first, middle, last = map(str, names)
        blocks = [(middle, mediators)]
        if isinstance(mediators, Mapping):
            if not mediators:
                raise InputError("mediators is an empty dict; give at least one table")
            blocks = sorted(((str(k), v) for k, v in mediators.items()), key=lambda pair: pair[0])
            middle = " and ".join(name for name, _ in blocks)
        pairs = [(first, exposure), *blocks, (last, outcome)]
        if len(tables := dict(pairs)) < len(pairs):
            raise InputError(f"each table needs a name of its own, not {[k for k, _ in pairs]}")
        if getattr(getattr(outcome, "dtype", None), "names", None):
            tables[last] = pd.DataFrame(outcome)  # as scikit-survival keeps its times
        return cls(tables, middle)


def _own_name(table: Any) -> str | None:
    is_column = isinstance(table, pd.DataFrame) and table.shape[1] == 1
    return own_name(table.iloc[:, 0] if is_column else table)


def refuse_survival(outcome: Block) -> None:
    """Refuse a time that comes with a mark of whether it was censored."""
    labels = [re.sub("[_.]", " ", str(label).casefold()) for label in outcome.columns]
    positive = (outcome.kinds == "number") & (np.fmin.reduce(outcome.values) >= 0)
    times, events = (
        [bool(pattern.search(labels[k])) for k in np.flatnonzero(fits)]
        for pattern, fits in ((_TIME, positive), (_EVENT, outcome.kinds == "binary"))
    )
    named = any(times) + any(events)
    if times and events and named >= (1 if len(labels) == 2 else 2):
        raise InputError(
            f"{outcome.name} looks like survival times with a mark of censoring, which mediation "
            "cannot analyse yet; use two classes, such as alive or not at five years"
        )


def copies(mediators: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Which mediators are one of the `others` again, in other units or on another scale."""
    z = filled_scores(others)
    found = np.zeros(mediators.shape[1], bool)
    for some in column_spans(mediators):
        check_cancelled()
        part = mediators[:, some]
        r = np.abs(z.T @ np.nan_to_num(standardise_present(part))) / len(z)
        for k in np.flatnonzero(r.max(axis=0) > _ALIKE):
            pair = np.c_[part[:, k], others[:, r[:, k].argmax()]]
            pair = pair[~np.isnan(pair).any(axis=1)]
            scales = [standardise_present(each) for each in (pair, ranks(pair))]
            found[some.start + k] = max(abs(s[:, 0] @ s[:, 1]) for s in scales) > _SAME * len(pair)
    return found
