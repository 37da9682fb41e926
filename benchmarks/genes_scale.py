"""CPU time and peak memory of large gene jobs, each in a new process on one thread.

python -m benchmarks.genes_scale [words in a job's name]
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd

import causalnb as cn
from benchmarks.harness import show


def simulated(genes, samples, regulators=None, **options):
    graph = cn.datasets.hub_graph(genes, regulators=0.075, skew=0.6, feedback=0)
    x, truth = cn.datasets.kinetic_network(samples=samples, graph=graph)
    if regulators:
        options["regulators"] = sorted(truth, key=truth.out_degree, reverse=True)[:regulators]
    return cn.gene_network, (x,), options, truth


def driven(genes, samples):
    """Hidden drivers, as in tissue: the graph fails, and all pairs are scored as regulons."""
    function, (x,), options, truth = simulated(genes, samples)
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=(samples, 5)) @ rng.normal(size=(5, genes))
    return function, (x + 0.4 * hidden * x.std().to_numpy(),), options, truth


def hub(neighbours, **options):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, neighbours + 1))
    x[:, 1:] += x[:, :1]
    edges = [(0, gene + 1) for gene in range(neighbours)]
    return cn.orient, (pd.DataFrame(x), edges), options, edges


JOBS = {
    "auto, 3000 genes × 300": lambda: simulated(3000, 300),
    "auto, 20,000 genes × 300": lambda: simulated(20_000, 300),
    "auto, 20,000 genes × 300, hidden drivers": lambda: driven(20_000, 300),
    "auto, 20,000 genes × 300, 1,500 regulators": lambda: simulated(20_000, 300, 1500),
    "auto, 300 genes × 25,000": lambda: simulated(300, 25_000),
    "aracne, 3000 genes × 3000": lambda: simulated(3000, 3000, method="aracne"),
    "aracne, 20,000 genes × 300": lambda: simulated(20_000, 300, method="aracne"),
    "clr, 20,000 genes × 300": lambda: simulated(20_000, 300, method="clr"),
    "mrnet, 20,000 genes × 300": lambda: simulated(20_000, 300, method="mrnet"),
    "mrnetb, 3000 genes × 300": lambda: simulated(3000, 300, method="mrnetb"),
    "orient avg, hub of 5,000": lambda: hub(5000, order="avg"),
    "orient auto, hub of 5,000": lambda: hub(5000),
}


def measure(name):
    function, arguments, options, truth = JOBS[name]()
    start = time.process_time()
    graph = function(*arguments, **options, n_jobs=1)
    spent, found = time.process_time() - start, cn.evaluate(graph, truth)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return {
        "job": name,
        "CPU (s)": spent,
        "peak (GB)": peak,
        **found[["aupr", "precision", "recall"]],
    }


def rows(words):
    for name in JOBS:
        if all(word in name for word in words):
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                yield pool.submit(measure, name).result()


if __name__ == "__main__":
    show("Large jobs", rows(sys.argv[1:]))
