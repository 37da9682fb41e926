"""Accuracy of the default gene methods on simulated networks; see also genes_measured.py.

    python -m benchmarks.genes_accuracy [targets] [calibration] [peers]

Simulations here use seeds that training never draws. `peers` takes about 10 minutes.
"""

import sys
import time

import numpy as np
import pandas as pd

import causalnb as cn
from benchmarks.genes_peers import run_peer
from benchmarks.harness import show
from causalnb import datasets
from causalnb.replications.olsen import by_degree
from training.gene_cases import draw_case

PEERS = "GRNBoost2", "PORTIA", "pyagrum MIIC", "causal-learn PC", "bnlearn hc"
RANKERS = "GRNBoost2", "PORTIA"  # they give scores but no graph


def cases():
    """Groups of data sets with their truth."""
    syntren, truth = datasets.syntren300()
    return {
        "DREAM4 1-3": [datasets.dream4(number) for number in (1, 2, 3)],
        "SynTReN 300, 100 samples": [
            (syntren.sample(100, random_state=r), truth) for r in range(10)
        ],
        "SynTReN 300, 800 samples": [(syntren, truth)],
        "DAG, 300 genes": [datasets.random_dag(300, 300, seed=seed) for seed in range(5)],
        "DAG, 1000 genes": [datasets.random_dag(1000, 300, seed=seed) for seed in range(3)],
        "Sachs": [datasets.sachs()],
        "LUCAS": [datasets.lucas()],
    }


def targets():
    given, alone = [], []
    for name, group in cases().items():
        oriented = pd.DataFrame([cn.evaluate(cn.orient(*data), data[1]) for data in group]).mean()
        degree = np.mean([cn.evaluate(by_degree(truth), truth)["f05"] for _, truth in group])
        given.append(
            {"data": name, **oriented[["precision", "recall", "f05"]], "degree rule": degree}
        )
        found = pd.DataFrame([cn.evaluate(cn.gene_network(x), truth) for x, truth in group]).mean()
        alone.append(
            {"data": name, **found[["aupr", "auroc", "precision", "recall", "f05", "skeleton_f05"]]}
        )
    show("With the true skeleton", given)
    show("From data alone", alone)
    draws = {
        "normal": lambda rng: rng.normal(size=(300, 1000)),
        "counts, 90% zeros": lambda rng: rng.poisson(0.105, (300, 1000)),
    }
    empty = [
        {
            "noise": name,
            "runs of 20 without an edge": sum(
                cn.gene_network(draw(np.random.default_rng(seed))).edges.empty for seed in range(20)
            ),
        }
        for name, draw in draws.items()
    ]
    show("Pure noise, 1000 genes", empty)


def calibration():
    groups = cases()
    del groups["SynTReN 300, 800 samples"], groups["DAG, 1000 genes"]
    groups["unseen simulations"] = [draw_case(10**6 + seed)[1:3] for seed in range(300)]
    for function in (cn.orient, cn.gene_network):
        rows = []
        for name, group in groups.items():
            found = []
            for x, truth in group:
                graph = function(x, *[truth][: function is cn.orient])
                arrows = graph.edges.query("directed")
                right = map(truth.has_edge, arrows["source"], arrows["target"])
                found += zip(arrows["confidence"], right, strict=True)
            said, right = np.array(found, float).reshape(-1, 2).T
            row = {"data": name}
            for low, high in ((0.7, 0.9), (0.9, 0.98), (0.98, 1.0)):
                some = (low <= said) & (said < high)
                text = (
                    some.any()
                    and f"{said[some].mean():.2f} / {right[some].mean():.2f} ({some.sum():,})"
                )
                row[f"{low} to {high}"] = text or ""
            rows.append(row)
        show(f"{function.__name__}: mean confidence / share right (arrows)", rows)


def ours(expression):
    start = time.process_time()
    return cn.gene_network(expression, n_jobs=1), time.process_time() - start


def peers():
    """AUPR / directed F0.5 / CPU seconds, on each group's first case or all three of DREAM4."""
    ours(datasets.random_dag(20).expression)
    rows = []
    for name, group in cases().items():
        if "800 samples" in name:
            continue
        row = {"data": name}
        for tool in ("causalnb", *PEERS):
            figures, reason = [], None
            for x, truth in group[: 3 if "DREAM4" in name else 1]:
                found, spent = ours(x) if tool == "causalnb" else run_peer(tool, x)
                if found is None:
                    reason = spent
                    break
                graph = found if tool == "causalnb" else pd.DataFrame(found, x.columns, x.columns)
                figures.append([*cn.evaluate(graph, truth)[["aupr", "f05"]], spent])
            aupr, f05, spent = np.mean(figures, axis=0) if not reason else (0, 0, 0)
            row[tool] = (
                reason or f"{aupr:.2f} / {'–' if tool in RANKERS else f'{f05:.2f}'} / {spent:.2g} s"
            )
        rows.append(row)
        print(row, file=sys.stderr, flush=True)
    show("AUPR / directed F0.5 / CPU time", rows)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("targets", "calibration"):
        {"targets": targets, "calibration": calibration, "peers": peers}[part]()
