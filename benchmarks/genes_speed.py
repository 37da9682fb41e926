"""The gene methods beside their peers, all on one thread: python -m benchmarks.genes_speed

The input is simulated expression of 3000 genes in 300 samples. See genes_peers.py for the peers.
GRNBoost2 fits each target by itself, so its time is that of 20 targets, scaled up.
"""

from functools import partial

import numpy as np

import causalnb as cn
from benchmarks.genes_peers import SAMPLED_TARGETS, run_peer
from benchmarks.harness import seconds, show, versus
from causalnb.statistics.bins import discretize


def row(job, function, data, peer, given, target, scale=1.0):
    function(data.iloc[:1100, :1100], n_jobs=1)  # compiles
    ours = seconds(partial(function, data, n_jobs=1))
    found, theirs = run_peer(peer, given)
    if found is None:
        return versus(job, ours, f"{peer} ({theirs})", np.nan, target)
    return versus(job, ours, peer, theirs * scale, target)


def rows():
    x = cn.datasets.kinetic_network(3000, 300).expression
    for bins in (17, 6):
        function, codes = partial(cn.mutual_information, bins=bins), discretize(x.to_numpy(), bins)
        yield row(f"mutual information, {bins} bins", function, x, "fast-select", codes, 25)
    mi = cn.mutual_information(x, estimator="spearman")
    for name, target in (("aracne", 100), ("clr", 3), ("mrnet", 10)):
        yield row(name, getattr(cn, name), mi, f"parmigene {name}", mi, target)
    x = cn.datasets.kinetic_network(1000, 300).expression
    scale = x.shape[1] / SAMPLED_TARGETS
    yield row("gene_network, 1000 genes", cn.gene_network, x, "GRNBoost2 sample", x, 20, scale)


if __name__ == "__main__":
    show("Gene networks", rows())
