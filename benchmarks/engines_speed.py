"""Distance correlation, Boltzmann machines and start-up, beside their peers.

    python -m benchmarks.engines_speed [distance] [widths] [machines] [start] [threads] [memory]

Both sides run on one thread, except in `start` and `threads`. Peers: dcor, scikit-learn, and R's
energy if Rscript is on the PATH or in CAUSALNB_RSCRIPT.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from unittest import mock

import numpy as np
from threadpoolctl import threadpool_limits

import causalnb as cn
from benchmarks.harness import run_python, seconds, show, versus
from causalnb.blocks.published import mechanisms
from causalnb.measures.machines import Schedule, Visible, fit_machines

Rows = Iterator[dict[str, object]]
RANDOM = np.random.default_rng(0)
NOISE = RANDOM.normal(size=(2, 1_000_000))
SCALARS = NOISE[0], NOISE[0] ** 2 + NOISE[1]
TABLE = NOISE[0, :100_000].reshape(500, 200)


def vectors(rows: int) -> tuple[np.ndarray, ...]:
    return tuple(values[: 10 * rows].reshape(rows, 10) for values in SCALARS)


def warm(job: Callable[[], object], budget: float = 1.5) -> float:
    """The time of a job once it is compiled."""
    job()
    return seconds(job, 7, budget)


def against(job: str, ours: float, peers: dict[str, float | None], target: float) -> dict:
    """A row against the fastest peer that is installed."""
    timed = {name: time for name, time in peers.items() if time is not None}
    missing = "".join(f" ({name} missing)" for name in peers if name not in timed)
    fastest = min(timed, key=timed.__getitem__, default="none")
    return versus(job, ours, fastest + missing, timed.get(fastest, np.nan), target)


def energy(call: str, rows: int, columns: int, repeats: int) -> float | None:
    """R's own clock around a call of energy, so that starting R does not count."""
    rscript = os.environ.get("CAUSALNB_RSCRIPT") or shutil.which("Rscript")
    data = f"x <- matrix(rnorm({rows * columns}), {rows}); y <- x^2 + rnorm(length(x))"
    timing = f"cat(min(replicate({repeats}, system.time({call})[['elapsed']])))"
    if not rscript:
        return None
    command = [rscript, "-e", f"library(energy); {data}; {timing}"]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, capture_output=True, text=True, env=one_thread)
    return None if done.returncode else float(done.stdout)


def python_dcor(call: Callable[..., object], *data: np.ndarray, repeats: int = 1) -> float | None:
    if find_spec("dcor") is None:
        return None
    import dcor

    call(dcor, *(each[:20] for each in data))
    return seconds(lambda: call(dcor, *data), repeats)


def distance() -> Rows:
    def mergesort(dcor, x, y):
        return dcor.distance_correlation(x, y, method="mergesort")

    def test(dcor, x, y):
        return dcor.independence.distance_covariance_test(x, y, num_resamples=999)

    def rowwise(dcor, x, y):
        return dcor.rowwise(dcor.distance_correlation, x, y, method="mergesort")

    ours = warm(partial(cn.dcor, *SCALARS, n_jobs=1))
    yield against("dCor, scalars, n = 1e6", ours, {"dcor": python_dcor(mergesort, *SCALARS)}, 4)
    for columns in (1, 10):
        data = [values[:, :columns] for values in vectors(500)]
        peers = {
            "dcor": python_dcor(test, *data),
            "energy": energy("dcor.test(x, y, R = 999)", 500, columns, 3),
        }
        job = f"dCor test, {columns} × {columns} columns, n = 500, 999 shuffles"
        yield against(job, warm(partial(cn.dcor_test, *data, n_jobs=1)), peers, 3)
    tenth = python_dcor(
        rowwise, *(TABLE.T[ends[::10]] for ends in np.triu_indices(200, 1)), repeats=2
    )
    peers = {"dcor, from a tenth of the pairs": tenth and 10 * tenth}
    ours = warm(partial(cn.dcor_matrix, TABLE, n_jobs=1))
    yield against("dCor of all pairs, 500 × 200", ours, peers, 30)


def widths() -> Rows:
    """Tables of 4,500 rows, in CPU seconds."""
    jobs = {"ours": partial(cn.dcor, n_jobs=1)}
    if find_spec("dcor"):
        jobs["dcor"] = import_module("dcor").distance_correlation
    for columns in (2, 3, 5, 9, 20, 50):
        x, y = (values[: 4500 * columns].reshape(-1, columns) for values in SCALARS)
        times = {k: seconds(partial(job, x, y), 9, 3, time.process_time) for k, job in jobs.items()}
        job = f"dCor, {columns} × {columns} columns, n = 4,500"
        yield against(job, times["ours"], {"dcor": times.get("dcor")}, 100)


def ten_groups() -> Callable[..., object]:
    return partial(cn.block_graph, cn.datasets.cohort().blocks, method="drbm")


def machines() -> Rows:
    from sklearn.neural_network import BernoulliRBM

    def peer(data: np.ndarray, units: int, epochs: int, batch: int = 10) -> float:
        return seconds(lambda: BernoulliRBM(units, n_iter=epochs, batch_size=batch).fit(data), 5, 2)

    # Both sides see every row, in the same batches, with as many chains as rows in a batch.
    tiny, steps = (RANDOM.random((256, 400, 5)) < 0.4).astype(np.float32), 25 * 400 // 10
    settings = np.ones((256, 400)), np.arange(256), Schedule(steps, 0, 10, 10, 0.06)
    ours = warm(partial(fit_machines, Visible(5), (5,), tiny, *settings)) / 256
    job = "RBM 5 × 5, 400 rows, 25 epochs, per fit of 256"
    yield versus(job, ours, "scikit-learn", peer(tiny[0], 5, 25), 150)
    for on in (0.15, 0.5):
        large = (RANDOM.random((5000, 784)) < on).astype(np.float32)
        ours = warm(partial(cn.DRBM((256,), 5, batch_size=100).fit, large))
        job = f"RBM 784 × 256, 5000 rows, 5 epochs, {on:.0%} of units on"
        yield versus(job, ours, "scikit-learn, float32", peer(large, 256, 5, 100), 2)
    analysis = partial(ten_groups(), n_jobs=1)
    with mock.patch.object(mechanisms, "fit_machines", wraps=fit_machines) as spy:
        analysis()
    layers = sum(len(call.args[1]) * len(call.args[4]) for call in spy.call_args_list)
    job = f"10 groups, 10 runs: {layers:,} layers"
    theirs = layers * peer(tiny[0, :44], 5, 25)
    yield versus(job, seconds(analysis, 2), "scikit-learn, from one fit", theirs, 100)


def start() -> Rows:
    """Whole processes, from start to exit."""
    data = "import numpy as np; x, e = np.random.default_rng(0).random((2, 200, 4)); y = x**3 + e"
    ours = f"{data}; import causalnb as cn; print(cn.direction(x, y))"
    theirs = f"{data}; import dcor; print(dcor.distance_correlation(x, y))"
    imports = "import numpy, pandas, numba, sklearn"
    run_python(imports)
    with tempfile.TemporaryDirectory() as cache:
        cold = seconds(partial(run_python, ours, cache), 1)
        peer = seconds(partial(run_python, theirs, cache), 1) if find_spec("dcor") else None
        yield against("first answer ever, compiling included", cold, {"dcor": peer}, 1)
        again, baseline = (seconds(partial(run_python, c, cache), 3, 6) for c in (ours, imports))
        yield versus("first answer, cache warm", again, f"`{imports}`", baseline, 1 / 1.5)


def threads() -> Rows:
    jobs = {
        "dCor, scalars, n = 1e6": partial(cn.dcor, *SCALARS),
        "dCor, 10 × 10 columns, n = 20,000": partial(cn.dcor, *vectors(20_000)),
        "dCor test, 10 × 10 columns, n = 1000": partial(cn.dcor_test, *vectors(1000)),
        "dCor of all pairs, 500 × 400": partial(
            cn.dcor_matrix, NOISE[0, :200_000].reshape(500, -1)
        ),
        "the paper's method, one pair, 250 epochs": partial(
            cn.direction, TABLE[:, :10], TABLE[:, 10:20], method="drbm", epochs=250
        ),
        "10 groups, 10 runs": ten_groups(),
    }
    for job, call in jobs.items():
        two, one = (seconds(partial(call, n_jobs=count), 3, 2) for count in (2, 1))
        yield {
            "job": job,
            "1 thread (s)": one,
            "2 threads (s)": two,
            "ratio": one / two,
            "target": 1.7,
        }


def memory() -> Rows:
    """The rise of a fresh process's resident memory, sampled every 2 ms."""
    code = """
import threading, numpy as np, psutil, causalnb as cn
x, y = np.random.default_rng(0).random((2, 50_000, 10))
cn.dcor(x[:100], y[:100])
process, work = psutil.Process(), threading.Thread(target=cn.dcor, args=(x, y))
seen = [process.memory_info().rss]
work.start()
while work.is_alive():
    seen.append(process.memory_info().rss)
    work.join(0.002)
print((max(seen) - seen[0]) / 1e6)
"""
    added = float(run_python(code))
    yield {"job": "dCor, 10 × 10 columns, n = 50,000", "added (MB)": added, "limit (MB)": 100}


if __name__ == "__main__":
    parts = {part.__name__: part for part in (distance, widths, machines, start, threads, memory)}
    for name in sys.argv[1:] or parts:
        with threadpool_limits(1):
            show(name.capitalize(), parts[name]())
