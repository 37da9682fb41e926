"""The default method's time beside GroupDirectLiNGAM, and its time and memory on large blocks.

With CAUSALNB_BEFORE naming a folder that holds another version of the package, graphs are timed
with that too.
"""

import os
from functools import partial

import causalnb as cn
from benchmarks.harness import run_python, seconds, show, versus
from benchmarks.lingam_peer import group_lingam

PAIRS = [(49, 1, 1), (49, 3, 3), (49, 5, 5), (200, 5, 5), (49, 20, 20), (1000, 4, 3), (5000, 8, 8)]
LARGE = [(100_000, 10, 10), (49, 20_000, 10), (300, 20_000, 400)]
_MEASURE = """
import resource, time, numpy as np, causalnb as cn
rng = np.random.default_rng(0)
x = rng.exponential(size=({0}, {1}))
y = x[:, :10] @ rng.normal(size=(10, {2})) + rng.normal(size=({0}, {2}))
cn.direction(x[:49, :3], y[:49, :3])
start = time.perf_counter()
cn.direction(x, y)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3)
"""
_GRAPH = """
import sys; sys.path[:0] = {0}
import time, numpy as np, causalnb as cn
from benchmarks.harness import seconds
def shared(count, rng=np.random.default_rng(0)):
    cause = rng.normal(size=(200, 2))
    noise = rng.normal(size=(count, 200, 5))
    return dict(enumerate(cause @ rng.normal(size=(count, 2, 5)) + noise))
cohort = lambda rows: cn.datasets.cohort(rows).blocks
blocks = {1}
cn.block_graph(shared(3))
print(seconds(lambda: cn.block_graph(blocks, n_jobs=1), clock=time.process_time))
"""
GRAPHS = {
    **{f"the cohort, {rows:,} rows": f"cohort({rows})" for rows in (49, 490, 4900)},
    **{f"{count} blocks with one hidden cause": f"shared({count})" for count in (10, 20, 30, 60)},
}


def graphs() -> list[dict[str, object]]:
    """CPU seconds on one thread. An earlier version is spared the largest graph."""
    rows = []
    for name, blocks in GRAPHS.items():
        row = {"graph": name, "now": float(run_python(_GRAPH.format([], blocks)))}
        if (before := os.environ.get("CAUSALNB_BEFORE")) and blocks != "shared(60)":
            row["before"] = float(run_python(_GRAPH.format([before], blocks)))
            row["ratio"] = row["before"] / row["now"]
        rows.append(row)
    return rows


def main() -> None:
    """Print the three tables. Large pairs come first: a child inherits its parent's peak."""
    rows = []
    for n, p, q in LARGE:
        took, peak = map(float, run_python(_MEASURE.format(n, p, q)).split())
        rows.append(
            {"pair": f"{n:,} rows, {p:,} + {q} columns", "seconds": took, "peak MB": round(peak)}
        )
    show("Large pairs", rows)
    pairs = [cn.datasets.block_pair("non-gaussian", n, (p, q), seed=3) for n, p, q in PAIRS]
    peer = group_lingam([(pair.x.to_numpy(), pair.y.to_numpy()) for pair in pairs], repeats=3)
    rows = []
    for (n, p, q), pair, (_, theirs) in zip(PAIRS, pairs, peer, strict=True):
        cn.direction(pair.x, pair.y)
        ours = seconds(partial(cn.direction, pair.x, pair.y))
        rows.append(versus(f"{n:,} rows, {p} + {q} columns", ours, "GroupDirectLiNGAM", theirs, 3))
    show("One pair", rows)
    show("Graphs", graphs())


if __name__ == "__main__":
    main()
