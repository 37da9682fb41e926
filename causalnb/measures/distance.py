"""Distance correlation: a measure of any kind of dependence, between tables of any width.

Székely, Rizzo and Bakirov (2007); bias-corrected and partial, Székely and Rizzo (2014). These
functions take numbers as given: they scale nothing and drop nothing.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from causalnb.errors import InputError, listing
from causalnb.measures.covariance import distance_correlation
from causalnb.measures.distance_matrix import all_pairs
from causalnb.measures.permutation import permutation_p_value
from causalnb.options import SEED, Option
from causalnb.runtime.memory import require_memory
from causalnb.runtime.scope import running_on
from causalnb.tables.adapt import as_numbers
from causalnb.tables.align import align
from causalnb.tables.read import as_frame
from causalnb.tables.study import require_samples

MOST_VECTOR_ROWS = 1_000_000  # all pairs of these take half an hour of one core
MOST_COLUMNS = 30_000
_CORRECTED = Option("bias_corrected", False, "Use U-statistics.", bool)
_PERMUTATIONS = Option("permutations", 999, "Shuffles.", int, low=1, high=10_000_000)


@dataclass(frozen=True)
class DcorTest:
    """A test of independence: the distance correlation, and how often shuffles reach it."""

    statistic: float
    p_value: float
    permutations: int
    n: int
    seed: int

    @property
    def pvalue(self) -> float:
        """`p_value`, as SciPy spells it."""
        return self.p_value


def _samples(tables: dict[str, Any], minimum: int) -> list[np.ndarray]:
    """The tables' numbers, with rows matched on sample ID."""
    given = {name: as_frame(table, name) for name, table in tables.items()}
    joined = align(given)
    frames = joined.frames
    if lost := joined.lost:
        name = lost[0].block
        raise InputError(
            f"samples of {name} are not in every table: "
            f"{listing(each.label for each in lost if each.block == name)}; "
            "distance correlation drops nothing, so pass only the common samples"
        )
    cells = sum(frame.size for frame in frames.values())
    rows = len(next(iter(frames.values())))
    require_samples(rows, minimum, "there are")
    require_memory(40.0 * cells + 60.0 * rows, f"comparing {cells:,} values", "keep fewer rows")
    arrays = [as_numbers(frame, name)[0] for name, frame in frames.items()]
    if len(arrays) > 1 and rows > MOST_VECTOR_ROWS and cells > rows * len(arrays):
        raise InputError(
            f"tables of several columns may have {MOST_VECTOR_ROWS:,} rows, not {rows:,}, since "
            "all pairs of rows are compared; pass a random sample of them"
        )
    return arrays


def dcor(
    x: Any, y: Any, *, bias_corrected: bool = False, n_jobs: int | None = None, client: Any = None
) -> float:
    """The distance correlation of two tables: from 0 to 1, and 0 if either is constant.

    Two single columns take O(n log n) time; wider tables O(n²) time and O(n) memory. The
    `bias_corrected` form is on the squared scale, and scatters around 0 under independence.

    >>> x = [-2, -1, 0, 1, 2]
    >>> round(dcor(x, [4, 1, 0, 1, 4]), 3)
    0.516
    """
    unbiased = _CORRECTED.check(bias_corrected)
    with running_on(n_jobs, client):
        first, second = _samples({"x": x, "y": y}, 4 if unbiased else 2)
        return distance_correlation(first, second, unbiased)


def dcor_test(
    x: Any,
    y: Any,
    permutations: int = 999,
    *,
    seed: int = 0,
    n_jobs: int | None = None,
    client: Any = None,
) -> DcorTest:
    """Test whether two tables are independent, by shuffling the rows of one.

    Rows must be independent samples. The smallest possible p-value is 1 / (permutations + 1).

    >>> x = np.linspace(-1, 1, 50)
    >>> dcor_test(x, x**2).p_value
    0.001
    """
    permutations, seed = _PERMUTATIONS.check(permutations), SEED.check(seed)
    with running_on(n_jobs, client):
        first, second = _samples({"x": x, "y": y}, 4)
        p_value = permutation_p_value(first, second, permutations, seed)
        return DcorTest(
            distance_correlation(first, second), p_value, permutations, len(first), seed
        )


def dcor_matrix(
    table: Any, *, bias_corrected: bool = False, n_jobs: int | None = None, client: Any = None
) -> pd.DataFrame:
    """The distance correlation of each two columns. A constant column has 0, even with itself.

    >>> table = pd.DataFrame({"x": [-2, -1, 0, 1, 2], "square": [4, 1, 0, 1, 4]})
    >>> dcor_matrix(table).round(3)
                x  square
    x       1.000   0.516
    square  0.516   1.000
    """
    unbiased = _CORRECTED.check(bias_corrected)
    frame = as_frame(table, "table")
    columns = frame.shape[1]
    if columns > MOST_COLUMNS:
        raise InputError(f"table has {columns:,} columns; the most is {MOST_COLUMNS:,}")
    needed = 8.0 * columns * (columns + 1000) + 64.0 * frame.size
    require_memory(needed, f"a matrix of {columns:,} columns", "keep fewer columns")
    with running_on(n_jobs, client):
        matrix = all_pairs(_samples({"table": frame}, 4 if unbiased else 2)[0], unbiased)
    return pd.DataFrame(matrix, frame.columns, frame.columns, copy=False)


def partial_dcor(x: Any, y: Any, z: Any, *, n_jobs: int | None = None, client: Any = None) -> float:
    """The bias-corrected distance correlation of `x` and `y` after projecting out `z`.

    It is on the squared scale, from -1 to 1. It need not be 0 where x and y are independent
    given z, so it is no test of that.

    >>> x = np.arange(10.0)
    >>> partial_dcor(x, x**2, x)
    0.0
    """
    with running_on(n_jobs, client):
        a, b, c = _samples({"x": x, "y": y, "z": z}, 4)
        xy, xz, yz = (distance_correlation(*pair, True) for pair in ((a, b), (a, c), (b, c)))
    rest_x, rest_y = 1 - xz * xz, 1 - yz * yz
    if min(rest_x, rest_y) < 1e-11:
        return 0.0
    return float(np.clip((xy - xz * yz) / np.sqrt(rest_x * rest_y), -1, 1))
