"""Which of two blocks drives the other."""

from typing import Any

from causalnb.analyses import Input, analysis
from causalnb.blocks.methods import CITATIONS, assumptions, methods
from causalnb.blocks.pair.options import (
    CONFIDENCE,
    METHOD,
    SHARED_OPTIONS,
    TESTING,
    block_names,
    load,
)
from causalnb.blocks.pair.verdict import describe, examine, scores_of
from causalnb.errors import InputError
from causalnb.options import SEED, Option, Options
from causalnb.results.base import Record
from causalnb.results.direction import Direction
from causalnb.runtime.blas import one_blas_thread
from causalnb.runtime.scope import running_on
from causalnb.tables.naming import own_name

OPTIONS = Options(
    METHOD,
    Option(
        "alpha",
        0.01,
        "The two blocks count as linked if the p-value of their dependence is below this.",
        float,
        low=0,
        high=1,
        when=TESTING,
    ),
    CONFIDENCE,
    *SHARED_OPTIONS,
)


@analysis(
    purpose="Which of two blocks drives the other?",
    inputs=(Input("x", "First table"), Input("y", "Second table")),
    options=OPTIONS,
    methods=methods,
    assumptions=assumptions,
    citations=CITATIONS,
)
def direction(
    x: Any,
    y: Any,
    *,
    method: str = "auto",
    covariates: Any = None,
    subjects: Any = None,
    names: tuple[str, str] | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    client: Any = None,
    **options: Any,
) -> Direction:
    """Ask whether block `x` drives block `y`, or `y` drives `x`.

    Parameters
    ----------
    x, y
        Tables with samples in rows, or paths. They are joined on their sample IDs.
    method
        "auto" tests dependence, weighs many asymmetries and says "undecided" when it cannot tell.
        "drbm" is the method of Sokolovska et al. 2019; the others are single published rules.
    covariates
        A table of variables to adjust for, such as age, sex and batch, or names of columns.
    subjects
        For repeated measures, whom each row belongs to: a Series, or the name of a column.
    names
        What to call the blocks. By default, the names of Series or files, or else "x" and "y".

    >>> pair = cn.datasets.block_pair("additive", samples=300, seed=2)
    >>> cn.direction(pair.x, pair.y, names=("diet", "gut")).cause
    'diet'
    """
    if names is not None and (isinstance(names, str) or len(names) != 2):
        raise InputError(f"names must be two names, not {names!r}")
    a, b = block_names(names or _own_names(x, y))
    chosen, seed = OPTIONS.resolve({"method": method, **options}), SEED.check(seed)
    with running_on(n_jobs, client), one_blas_thread():
        cleaned = load({a: x, b: y}, covariates, subjects, chosen)
        pair = examine((a, b), cleaned)
        [score] = scores_of([pair], chosen, seed)
        sample = pair.sample
        record = Record.of(
            "direction", chosen, seed, sample.n, sample.dropped, [*cleaned.notes, *sample.steps]
        )
        return describe(pair, score, chosen, record)


def _own_names(*tables: Any) -> list[str]:
    names = [name for table in tables if (name := own_name(table)) is not None]
    return names if len(set(names)) == 2 else ["x", "y"]
