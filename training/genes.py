"""Fit the models behind ``gene_network`` and ``orient``: python -m training.genes

Everything is seeded and runs on one thread. The models see simulated data only.
"""

import argparse
import warnings
from itertools import compress
from pathlib import Path

import networkx as nx
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from causalnb import InputError, Knowledge
from causalnb.networks.default import model, rounds
from causalnb.networks.genes import prepare_genes
from causalnb.networks.links import Links
from causalnb.runtime.scope import running_on
from causalnb.tables.gather import gather
from causalnb.tables.lists import name_lists
from training.gene_cases import draw_case

HIDDEN = (64, 32)
EDGES_PER_CASE = 25, 200  # a smaller network weighs more, and a larger one is thinned
HELD_OUT = 10  # one case in so many serves only to calibrate


def begin(case, task, seed):
    """The state before the first round and the true adjacency, or None if the case is no use."""
    try:
        lists = name_lists(case.regulators if task == "network" else None, "regulators")
        genes = prepare_genes(gather({"expression": case.expression}), lists, Knowledge())
    except InputError:  # counting left fewer than two genes that vary
        return None
    truth = nx.to_numpy_array(case.truth, list(genes.names), dtype=bool, weight=None)
    skeleton = Links.of(genes, *np.nonzero(truth)) if task == "orient" else None
    if skeleton is not None and not len(skeleton):
        return None
    return rounds.begin(genes, skeleton, seed), truth


def examples(state, truth, rng):
    """Half-edges to learn from, their labels and weights. Unlikely non-edges are thinned."""
    links = state.links
    labels, reverse = truth[links.other, links.at], truth[links.at, links.other]
    kept = np.where(labels | state.given, 1, np.clip(4 * state.chance, 0.025, 1))
    drawn = rng.random(len(links)) < kept * min(1, EDGES_PER_CASE[1] / max(truth.sum(), 1))
    halves = np.flatnonzero(drawn & ~links.barred & ~(labels & reverse & state.given))
    return (
        halves,
        labels[halves],
        np.sqrt(max(1, EDGES_PER_CASE[0] / max(truth.sum(), 1))) / kept[halves],
    )


def stacked(cases, rng):
    """The examples of many cases as inputs, labels and weights."""
    drawn = [(state, *examples(state, truth, rng)) for state, truth in cases]
    states, halves, labels, weights = zip(*drawn, strict=True)
    inputs = np.vstack([state.rows(some) for state, some in zip(states, halves, strict=True)])
    return inputs, np.concatenate(labels), np.concatenate(weights)


def calibrate(arrays, name, inputs, labels, weights):
    """Rescale the last layer so that its chances hold on cases that it has not seen."""
    judged = model.log_odds(arrays, name, inputs.__getitem__, len(inputs))
    line = LogisticRegression(C=100).fit(judged[:, None], labels, weights)
    slope, shift, last = line.coef_.item(), line.intercept_.item(), model.LAYERS - 1
    print(f"{name}: held-out slope {slope:.2f}, shift {shift:.2f}", flush=True)
    arrays[f"{name}/w{last}"] = slope * arrays[f"{name}/w{last}"].astype(np.float32)
    arrays[f"{name}/b{last}"] = slope * arrays[f"{name}/b{last}"] + shift


def whole_columns(state):
    """Which columns of the input describe the data set as a whole."""
    parts = (*state.fixed, *state.changing)
    widths = [
        sum(piece.shape[1] for piece in each.rows(state.links, np.arange(1))) for each in parts
    ]
    return np.concatenate(
        [
            np.arange(width) >= width - len(each.whole)
            for each, width in zip(parts, widths, strict=True)
        ]
    )


def fit(name, inputs, labels, weights, blur, epochs):
    """One small network, as the arrays that `model.log_odds` reads."""
    some = inputs[:: max(1, len(inputs) // 100_000)]
    low, high = np.quantile(some, [0.0002, 0.9998], axis=0)
    scaling = np.array([low, high, some.mean(axis=0), some.std(axis=0) + 0.01], np.float32)
    inputs.clip(scaling[0], scaling[1], out=inputs)
    inputs -= scaling[2]
    inputs /= scaling[3]
    rng = np.random.default_rng(0)
    for column in np.flatnonzero(blur):  # or the network would know each data set by them
        inputs[:, column] += 0.4 * rng.standard_normal(len(inputs), np.float32)
    net = MLPClassifier(
        HIDDEN, alpha=0.04, batch_size=512, warm_start=True, random_state=np.random.RandomState(0)
    )
    for rate, share in ((2e-3, 0.5), (5e-4, 0.3), (1e-4, 0.2)):
        net.set_params(
            learning_rate_init=rate, max_iter=max(1, round(share * epochs)), n_iter_no_change=epochs
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            net.fit(inputs, labels, (weights / weights.mean()).astype(np.float32))
    print(
        f"{name}: {inputs.shape[0]:,} examples of {inputs.shape[1]} cues, loss {net.loss_:.4f}",
        flush=True,
    )
    arrays = {f"{name}/input": scaling}
    for depth, (matrix, bias) in enumerate(zip(net.coefs_, net.intercepts_, strict=True)):
        arrays |= {f"{name}/w{depth}": matrix.astype(np.float16), f"{name}/b{depth}": bias}
    return arrays


def train(task, cases, epochs):
    """The models of all rounds of "network" or "orient"."""
    begun = (begin(case, task, seed) for seed, case in enumerate(cases))
    states, truths = map(list, zip(*filter(None, begun), strict=True))
    rng, arrays = np.random.default_rng(0), {}
    for done in range(1, rounds.ROUNDS[task] + 1):
        name = f"{task}{done}"
        learn = [position % HELD_OUT > 0 for position in range(len(states))]
        table = stacked(compress(zip(states, truths, strict=True), learn), rng)
        arrays |= fit(name, *table, whole_columns(states[0]), epochs)
        del table
        for position, state in enumerate(states if done < rounds.ROUNDS[task] else ()):
            judged = model.log_odds(arrays, name, state.rows, len(state.links))
            states[position] = rounds.advance(rounds.believe(state, judged), done)
    calibrate(arrays, name, *stacked(zip(states[::HELD_OUT], truths[::HELD_OUT], strict=True), rng))
    return arrays


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=5000)
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--out", type=Path, default=Path(model.__file__).with_name(model.WEIGHTS))
    given = parser.parse_args()
    with threadpool_limits(1), running_on(1):
        cases = [draw_case(seed) for seed in range(given.cases)]
        arrays = train("orient", cases, given.epochs) | train("network", cases, given.epochs)
    np.savez_compressed(given.out, **arrays)


if __name__ == "__main__":
    main()
