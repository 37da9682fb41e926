"""Each analysis as a function and as a magic with its display: cold, in a new kernel, and warm.

    python -m benchmarks.interfaces_speed [warm] [cold] [installed] [interrupts]

For `installed`, CAUSALNB_BEFORE may name another checkout to time beside this one.
"First ever" starts a process with no compiled kernel; "new kernel" starts one with the cache
filled. Interrupt is timed in a real kernel. Panels have their own benchmark.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from IPython.core.interactiveshell import InteractiveShell
from jupyter_client.manager import start_new_kernel

import causalnb as cn
from benchmarks.harness import run_python, seconds, show

LINES = {
    "direction": "direction a b",
    "blocks": "blocks a b c",
    "network": "network a",
    "orient": "orient a skeleton",
}
_FIRST_CALL = """
import numpy as np, pandas as pd
from IPython import InteractiveShell
a, b, c = map(pd.DataFrame, np.random.default_rng(0).random((3, 49, 5)).cumsum(axis=0))
skeleton = pd.DataFrame({{"source": [0, 1], "target": [1, 2]}})
shell = InteractiveShell(user_ns=globals())
shell.run_line_magic("load_ext", "causalnb")
shell.run_line_magic("causal", "{}")._repr_html_()
"""
_SMALL_DATA = """
import numpy as np, pandas as pd, causalnb as cn
noise = np.random.default_rng(0).laplace(size=(3, 200, 8))
a, b, c = map(pd.DataFrame, noise.cumsum(axis=0).cumsum(axis=2))
genes = pd.concat([a, b, c], axis=1, ignore_index=True)
"""


def inputs() -> dict[str, list[pd.DataFrame]]:
    """A chain of three blocks, in shapes and types that nothing was tuned on."""
    rng = np.random.default_rng(0)

    def chain(rows: int, width: int) -> list[pd.DataFrame]:
        values = rng.laplace(size=(3, rows, width)).cumsum(axis=0)
        values[:, :, 1::2] += values[:, :, : width - 1 : 2]
        return [pd.DataFrame(block).add_prefix("v") for block in values]

    return {
        "small, 49 × 6": chain(49, 6),
        "tall, 25,000 × 12": chain(25_000, 12),
        "wide, 60 × 1,500": chain(60, 1500),
        "sparse, 300 × 200": [np.round(b.clip(lower=2) - 2) for b in chain(300, 200)],
        "tied, 500 × 40": [np.round(b / 2) for b in chain(500, 40)],
        "categorical, 500 × 20": [
            pd.DataFrame(np.where(b > 0, "yes", "no")).add_prefix("v") for b in chain(500, 20)
        ],
    }


def warm() -> list[dict[str, object]]:
    """Seconds for the function, and for the magic with its picture."""
    shell = InteractiveShell()
    shell.run_line_magic("load_ext", "causalnb")
    rows = []
    for shape, (a, b, c) in inputs().items():
        skeleton = pd.DataFrame({"source": a.columns[:-1], "target": a.columns[1:]})
        shell.user_ns.update(a=a, b=b, c=c, skeleton=skeleton)
        calls = {
            "direction": partial(cn.direction, a, b),
            "blocks": partial(cn.block_graph, {"a": a, "b": b, "c": c}),
            "network": partial(cn.gene_network, a),
            "orient": partial(cn.orient, a, skeleton),
        }
        row: dict[str, object] = {"input": shape}
        for name, call in calls.items():

            def shown(line: str = LINES[name]) -> str:
                return shell.run_line_magic("causal", line)._repr_html_()

            row[name] = f"{seconds(call, 3, 1.5):.2g} / {seconds(shown, 3, 1.5):.2g}"
        rows.append(row)
    return rows


def cold() -> list[dict[str, object]]:
    """Seconds from starting Python to the finished display."""
    rows = []
    for name, line in LINES.items():
        with tempfile.TemporaryDirectory() as cache:
            first, later = (
                seconds(partial(run_python, _FIRST_CALL.format(line), cache), 1) for _ in "12"
            )
        rows.append({"magic": name, "first ever (s)": first, "new kernel (s)": later})
    return rows


def _first_answer(call: str, package: Path, bare_libraries: bool) -> float:
    with tempfile.TemporaryDirectory() as home:
        shutil.copytree(package, f"{home}/causalnb", ignore=shutil.ignore_patterns("__pycache__"))
        places = {"PYTHONPATH": home, "NUMBA_CACHE_DIR": home, "MPLCONFIGDIR": home}
        places |= {"PYTHONPYCACHEPREFIX": home} if bare_libraries else {}
        code = [sys.executable, "-c", f"{_SMALL_DATA}{call}._repr_html_()"]
        run = partial(subprocess.run, code, cwd=home, env=os.environ | places, check=True)
        return seconds(run, 1, clock=lambda: os.times().children_user + os.times().children_system)


def installed() -> list[dict[str, object]]:
    """CPU seconds to the first display, with no compiled kernel, font list or .pyc of ours.

    pip compiles the libraries' .pyc files as it installs them; uv does not.
    """
    packages = {"now": Path(cn.__file__).parent}
    if before := os.environ.get("CAUSALNB_BEFORE"):
        packages["before"] = Path(before, "causalnb")
    calls = "direction(a, b)", "block_graph(dict(a=a, b=b, c=c))", "gene_network(genes)"
    return [
        {"call": call.partition("(")[0], "libraries' .pyc": "none" if bare else "present"}
        | {when: _first_answer(f"cn.{call}", package, bare) for when, package in packages.items()}
        for bare in (False, True)
        for call in calls
    ]


def interrupts() -> list[dict[str, object]]:
    """Seconds from Interrupt to a usable kernel."""
    jobs = {
        "direction, drbm": "%causal direction a b method=drbm runs=1000 epochs=10000",
        "blocks, 60 of them": "%causal blocks dict(enumerate(wide.reshape(60, 500, 100)))",
        "network, 6,000 genes": "%causal network wide",
    }
    set_up = (
        "%load_ext causalnb\nimport numpy as np\n"
        "wide = np.random.default_rng(0).random((500, 6000))\n"
        "a, b = wide[:, :5], wide[:, 5:10]\n%causal network a\n%causal direction a b method=drbm"
    )
    manager, client = start_new_kernel()
    rows = []
    try:
        client.execute_interactive(set_up, timeout=300, output_hook=lambda _: None)
        for job, code in jobs.items():
            client.execute(code)
            time.sleep(1.5)
            start = time.perf_counter()
            manager.interrupt_kernel()
            ending = client.get_shell_msg(timeout=300)["content"].get("ename", "it had finished")
            rows.append({"job": job, "seconds": time.perf_counter() - start, "ended by": ending})
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    return rows


if __name__ == "__main__":
    parts = {part.__name__: part for part in (warm, cold, installed, interrupts)}
    for name in sys.argv[1:] or parts:
        show(str(parts[name].__doc__).splitlines()[0], parts[name]())
