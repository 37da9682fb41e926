"""Timing and printing, shared by the benchmarks."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping

import pandas as pd


def seconds(
    job: Callable[[], object],
    repeats: int = 5,
    budget: float = 3.0,
    clock: Callable[[], float] = time.perf_counter,
) -> float:
    """The shortest time of up to `repeats` runs; no new run starts after `budget` seconds."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < budget:
        start = clock()
        job()
        times.append(clock() - start)
    return min(times)


def run_python(code: str, cache: str | None = None) -> str:
    """What `code` prints in a new process, with numba's cache in the folder `cache`."""
    environment = os.environ | ({"NUMBA_CACHE_DIR": cache} if cache else {})
    return subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)


def versus(job: str, ours: float, peer: str, theirs: float, target: float) -> dict[str, object]:
    """One row of a speed table."""
    row = {"job": job, "ours (s)": ours, "peer": peer, "peer (s)": theirs}
    return row | {"ratio": theirs / ours, "target": target}


def show(title: str, rows: Iterable[Mapping[str, object]] | pd.DataFrame) -> None:
    """Print rows as a Markdown table."""
    table = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(list(rows))
    print(f"\n## {title}\n")
    for cells in (table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)):
        texts = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
        print("|", " | ".join(texts), "|", flush=True)
