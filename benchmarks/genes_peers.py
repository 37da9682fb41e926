"""Running other gene network tools, each in a process of its own.

Python peers run under $CAUSALNB_PEER_PYTHON (by default this interpreter), which needs arboreto,
portia-grn, inferelator, pyagrum, causal-learn and fast-select but not causalnb. R peers need
bnlearn and parmigene under $CAUSALNB_RSCRIPT or the Rscript on the PATH. All run on one thread, and
report their own CPU time without start-up.
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

_R = {
    "bnlearn hc": "library(bnlearn); x <- as.data.frame(x); "
    "job <- function() amat(cpdag(hc(x, score = 'bic-g', k = log(nrow(x)) / 2 + log(ncol(x)))))",
    "parmigene aracne": "job <- function() parmigene::aracne.a(x, 1e-12)",
    "parmigene clr": "job <- function() parmigene::clr(x)",
    "parmigene mrnet": "job <- function() parmigene::mrnet(x)",
}
_R_FRAME = """a <- commandArgs(TRUE); rows <- as.integer(a[2]); columns <- as.integer(a[3])
x <- matrix(readBin(a[1], 'double', rows * columns), rows, byrow = TRUE); %s
time <- system.time(found <- job()); writeBin(c(sum(time[1:2]), as.double(t(found))), a[1])"""
_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


def run_peer(name, values, limit=100, **given):
    """A peer's square result (row → column) and seconds, or None and the reason.

    `given` holds arrays for a Python peer: positions of `regulators` and `targets`, a `prior`.
    """
    if name in _R:
        rscript = os.environ.get("CAUSALNB_RSCRIPT") or shutil.which("Rscript")
        if not rscript:
            return None, "missing"
        command = [rscript, "-e", _R_FRAME.replace("\n", "; ") % _R[name]]
    else:
        command = [os.environ.get("CAUSALNB_PEER_PYTHON", sys.executable), __file__, name]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "values"
        np.asarray(values, float).tofile(path)
        np.savez(path.with_suffix(".npz"), **given)
        done = subprocess.run(
            [*command, str(path), *map(str, values.shape)],
            env=os.environ | dict.fromkeys(_THREADS, "1"),
            capture_output=True,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (limit, limit)),
        )
        if done.returncode < 0:
            return None, f"over {limit} s"
        if done.returncode:
            absent = "ModuleNotFoundError" in done.stderr or "no package called" in done.stderr
            return None, "missing" if absent else f"failed: {done.stderr.splitlines()[-1][:60]}"
        found = np.fromfile(path)
    return found[1:].reshape(values.shape[1], -1), float(found[0])


def trees(kind, x, regulators=None, targets=None):
    """Arboreto's per-target fit, called as pySCENIC calls it, without the Dask scheduler."""
    from arboreto.core import RF_KWARGS, SGBM_KWARGS, infer_partial_network

    everyone = range(x.shape[1])
    names = list(everyone if regulators is None else regulators)
    settings = SGBM_KWARGS if kind == "GBM" else RF_KWARGS | {"n_estimators": GENIE3_TREES}

    def job():
        scores = np.zeros((x.shape[1], x.shape[1]))
        for target in everyone if targets is None else targets:
            links = infer_partial_network(
                kind, settings, x[:, names], names, target, x[:, target], seed=0
            )
            scores[links["TF"].to_numpy(int), target] = links["importance"]
        return scores

    return job


def portia(x, regulators=None, targets=None):
    import portia

    def job():
        data = portia.GeneExpressionDataset()
        # Its Box-Cox transform needs positive values.
        for number, row in enumerate(x - min(0, x.min() - 1e-3)):
            data.add(portia.Experiment(number, row))
        return portia.run(data, tf_idx=regulators, method="fast", verbose=False)

    return job


def inferelator(x, regulators, targets, prior):
    """Activities from the prior, then BBSR with two bootstraps, on the given targets."""
    from inferelator.distributed.inferelator_mp import MPControl
    from inferelator.preprocessing.tfa import TFA
    from inferelator.regression import bbsr_python, mi
    from inferelator.utils import InferelatorData

    MPControl.set_multiprocess_engine("local")
    MPControl.connect()
    names = np.array([f"g{gene}" for gene in range(x.shape[1])])
    signs = np.zeros((x.shape[1], x.shape[1]))
    signs[prior[1], prior[0]] = prior[2]
    signs = pd.DataFrame(signs[:, regulators], names, names[regulators])

    def job():
        table, scores = pd.DataFrame(x, columns=names).rename(str), np.zeros((x.shape[1],) * 2)
        activity = (
            TFA()
            .compute_transcription_factor_activity(signs, InferelatorData(table), keep_self=False)
            .to_df()
        )
        for rows in np.random.default_rng(0).integers(len(x), size=(2, len(x))):
            design, response = (
                InferelatorData(each.iloc[rows].reset_index(drop=True).rename(str))
                for each in (activity, table.iloc[:, targets])
            )
            clr, _ = mi.MIDriver().run(response, design, return_mi=False)
            known = signs.loc[response.gene_names, design.gene_names]
            _, explained = bbsr_python.BBSR(design, response, clr, known).run()
            scores[np.ix_(pd.Index(names).get_indexer(explained.columns), targets)] += (
                explained.to_numpy().T
            )
        return scores

    return job


def miic(x):
    """pyagrum's MIIC needs levels: three of equal frequency."""
    import pyagrum

    pyagrum.setNumberOfThreads(1)
    levels = (pd.DataFrame(x).rank(pct=True) * 2.999).astype(int).add_prefix("v")

    def job():
        learner = pyagrum.BNLearner(levels)
        learner.useMIIC()
        graph, arrows = learner.learnPDAG(), np.zeros((x.shape[1], x.shape[1]))
        for a, b in graph.arcs():
            arrows[a, b] = 1
        for a, b in graph.edges():
            arrows[a, b] = arrows[b, a] = 1
        return arrows

    return job


def pc(x):
    from causallearn.search.ConstraintBased.PC import pc

    def job():
        ends = pc(x, 0.001, "fisherz", show_progress=False).G.graph  # -1 is a tail, 1 a head
        return (ends == -1) | ((ends == 1) & (ends.T == 1))

    return job


def fast_select(x):
    from fast_select.mutual_information import calculate_mi_matrices

    codes = x.astype(np.int32)
    calculate_mi_matrices(codes[:, :3].copy(), codes[:, 0].copy(), backend="cpu")  # compiles
    return lambda: calculate_mi_matrices(codes, codes[:, 0].copy(), backend="cpu", unit="nat")[1]


SAMPLED_TARGETS = 20
GENIE3_TREES = 100  # a tenth of its default
_PYTHON = {
    "GENIE3": partial(trees, "RF"),
    "GRNBoost2": partial(trees, "GBM"),
    "GRNBoost2 sample": partial(trees, "GBM", targets=range(SAMPLED_TARGETS)),
    "Inferelator": inferelator,
    "PORTIA": portia,
    "pyagrum MIIC": miic,
    "causal-learn PC": pc,
    "fast-select": fast_select,
}

if __name__ == "__main__":
    peer, file, *shape = sys.argv[1:]
    work = _PYTHON[peer](np.fromfile(file).reshape(*map(int, shape)), **np.load(f"{file}.npz"))
    start = time.process_time()
    result = work()
    np.append(time.process_time() - start, np.asarray(result, float)).tofile(file)
