"""The default on measured expression, beside one-line baselines and other tools.

    python -m benchmarks.genes_measured [ranking] [prior] [perturbed] [calibration] [small]
    python -m benchmarks.genes_measured oriented
    python -m benchmarks.genes_measured peers [tools] [sets]

Each set is scored by models that were fitted without its organism, on DREAM5's mask. The sets are
those of training/gene_sets.py; see genes_peers.py for the peers, which take about an hour.
"""

import sys
import time
import warnings
from functools import cache, partial
from unittest import mock

import numpy as np
import pandas as pd

import causalnb as cn
from benchmarks.genes_peers import run_peer
from benchmarks.harness import show
from causalnb.networks.default import estimate
from causalnb.networks.default.models import fitted
from causalnb.replications.olsen import by_degree
from training.gene_regulons import fit_regulon_models
from training.gene_sets import ORGANISMS, half_of_the_genes, measured, renamed, shuffled

#: The sets on which ridge passes twice the random rate.
SIX = "bsub_biofilm", "bsub_nicolas", "ecoli_oxygen", "ecoli_precise", "lreuteri", "yeast_kemmeren"
SETS = *SIX, *sorted(set(ORGANISMS) - set(SIX))
PEERS = "PORTIA", "GENIE3", "GRNBoost2", "Inferelator"
models_without = cache(fit_regulon_models)


def held_out(name, **more):
    """The network of a set, by models that have not seen its organism."""
    data, models = measured(name), models_without(ORGANISMS[name])
    blind = partial(estimate.estimate, models=lambda key: models.get(key) or fitted(key))
    with mock.patch.object(estimate, "estimate", blind):
        return cn.gene_network(data.expression, regulators=data.regulators, **more)


def z_scores(data):
    varied = data.expression.loc[:, data.expression.std() > 0]
    return (varied - varied.mean()) / varied.std(ddof=0)


def regulators_of(data):
    return [gene for gene in z_scores(data) if gene in set(data.regulators)]


def ridge(data, predictors=None):
    """|(RᵀR/n + I)⁻¹RᵀZ/n|, a regulator being predicted from the others."""
    z = z_scores(data)
    r = z[regulators_of(data)] if predictors is None else predictors
    inverse = np.linalg.inv(r.T @ r / len(r) + np.eye(r.shape[1]))
    weights = pd.DataFrame(inverse @ (r.T @ z / len(r)).to_numpy(), r.columns, z.columns)
    if predictors is None:
        weights[r.columns] /= inverse.diagonal()
    return weights.abs()


def ridge_on_activities(data, prior):
    """Activities by least squares from the prior, then ridge, times √(prior targets + ½)."""
    z, regulators = z_scores(data), regulators_of(data)
    signs = prior.assign(sign=prior.get("sign", 1)).replace({"sign": {0: 1}})
    signs = (
        signs.pivot_table("sign", "source", "target")
        .reindex(index=regulators, columns=z.columns)
        .fillna(0)
    )
    sizes = (signs != 0).sum(axis=1)
    found = pd.DataFrame(z.to_numpy() @ np.linalg.pinv(signs), z.index, regulators)
    found = found.where(np.broadcast_to(sizes > 0, found.shape), z[regulators])
    return ridge(data, found / found.std(ddof=0)).mul(np.sqrt(sizes + 0.5), axis=0)


def aupr(scores, truth, targets=None):
    """On the known pairs, of all targets or of some."""
    from sklearn.metrics import average_precision_score

    scores = getattr(scores, "scores", scores)
    truth = truth[truth["source"] != truth["target"]]
    real = pd.crosstab(truth["source"], truth["target"]) > 0
    real = real if targets is None else real.loc[:, real.columns.isin(targets)]
    found = scores.reindex(index=real.index, columns=real.columns).fillna(0).to_numpy()
    pairs = real.index.to_numpy()[:, None] != real.columns.to_numpy()
    return average_precision_score(real.to_numpy()[pairs], found[pairs])


def with_ratios(title, rows, baseline):
    table = pd.DataFrame(rows).set_index("set")
    ratios = np.log(table.div(table[baseline], axis=0))
    table["÷ " + baseline] = table["causalnb"] / table[baseline]
    for label, names in (
        ("the six", table.index.isin(SIX)),
        ("the others", ~table.index.isin(SIX)),
    ):
        rows = np.exp(ratios[names].mean())
        ratios_row = pd.DataFrame([rows], [f"{label} ÷ {baseline}"])
        table = pd.concat([table, ratios_row]) if names.any() else table
    show(title, table.reset_index(names="set"))


def ranking():
    rows = []
    for name in SETS:
        data = measured(name)
        row = {"set": name, "random": aupr(pd.DataFrame(), data.truth)}
        rows.append(
            row
            | {"ridge": aupr(ridge(data), data.truth), "causalnb": aupr(held_out(name), data.truth)}
        )
    with_ratios("AUPR with the list of regulators", rows, "ridge")


def split(name):
    """The true edges into half of the genes, and the other half of the genes."""
    data = measured(name)
    return data.truth[data.truth["target"].isin(half_of_the_genes(data))], half_of_the_genes(
        data, 1
    )


def prior():
    rows, rng = [], np.random.default_rng(1)
    for name in SETS:
        data, (known, others) = measured(name), split(name)
        if known.empty or not data.truth["target"].isin(others).any():
            continue
        found = {
            "baseline": ridge_on_activities(data, known),
            "causalnb": held_out(name, prior=known),
            "no prior": held_out(name),
            "targets shuffled": held_out(name, prior=shuffled(known, "target", rng)),
            "regulators shuffled": held_out(name, prior=renamed(known, rng)),
        }
        rows.append({"set": name} | {k: aupr(x, data.truth, others) for k, x in found.items()})
    with_ratios(
        "AUPR on half of the genes, with the edges into the others as the prior", rows, "baseline"
    )


def perturbed():
    rows = []
    for name in (name for name in SETS if measured(name).perturbed is not None):
        data = measured(name)
        found = {
            "ridge": ridge(data),
            "own z-scores": z_scores(data).groupby(data.perturbed).mean().abs(),
            "without": held_out(name),
            "with perturbed=": held_out(name, perturbed=data.perturbed),
        }
        rows.append({"set": name} | {k: aupr(x, data.truth) for k, x in found.items()})
    show("AUPR with the perturbed genes", rows)


def known_arrows(pairs, truth):
    """The confidence of the directed pairs that the truth can judge, and whether each is right."""
    known = pairs["source"].isin(truth["source"]) & pairs["target"].isin(truth["target"])
    pairs, real = (
        pairs[known & pairs["directed"]],
        set(zip(truth["source"], truth["target"], strict=True)),
    )
    return pairs["confidence"], [
        ends in real for ends in zip(pairs["source"], pairs["target"], strict=True)
    ]


def stated_and_right(pairs, truth):
    stated, right = known_arrows(pairs, truth)
    return f"{stated.mean():.2f} / {np.mean(right):.2f} ({len(right):,})" if right else "none"


def calibration():
    rows = []
    for name in SETS:
        data, graph, known = measured(name), held_out(name), split(name)[0]
        found = {"arrows": graph.edges, "top(300)": graph.top(300)}
        if len(known):
            edges = held_out(name, prior=known).edges
            found |= {"with a prior": edges, "of these, new": edges[~edges["in_prior"]]}
        if data.perturbed is not None:
            found["with perturbed="] = held_out(name, perturbed=data.perturbed).edges
        rows.append({"set": name} | {k: stated_and_right(x, data.truth) for k, x in found.items()})
    show("Mean confidence / share right (known pairs)", pd.DataFrame(rows).fillna(""))


def small():
    """Sachs and the light tunnel, which no model has seen, from data alone."""
    rows = []
    for name in ("sachs", "chamber_light"):
        x, truth, *_ = measured(name)
        graphs = {"causalnb": cn.gene_network(x), "PC": run_peer("causal-learn PC", x)[0]}
        for tool, graph in graphs.items():
            if graph is not None:
                graph = pd.DataFrame(graph, x.columns, x.columns) if tool == "PC" else graph
                found = cn.evaluate(graph, truth)[["skeleton_f05", "precision", "recall", "f05"]]
                rows.append({"set": name, "tool": tool, **found})
    show("From data alone", rows)


def oriented():
    """`orient` on each reference's own links. Its models have seen only simulations."""
    rows = []
    for name in (*SIX, "chamber_light", "sachs"):
        x, truth, *_ = measured(name)
        graphs = {"orient": cn.orient(x, truth), "degree": by_degree(truth)}
        row = {"set": name, "stated": graphs["orient"].edges.query("directed")["confidence"].mean()}
        for tool, graph in graphs.items():
            found = cn.evaluate(graph, truth)
            row |= {f"{tool}: right": found["precision"], f"{tool}: F0.5": found["f05"]}
        rows.append(row)
    show("Directions of known links", rows)


def seconds(name, **more):
    data, start = measured(name), time.process_time()
    cn.gene_network(data.expression, regulators=data.regulators, n_jobs=1, **more)
    return time.process_time() - start


def peers(tools, names):
    """The tree methods and the Inferelator fit each target by itself, so they get only the scored
    targets, and their time is scaled up to all genes. The Inferelator gets the prior."""
    seconds("lreuteri", prior=split("lreuteri")[0])  # compiles
    for tool in tools:
        rows = []
        for name in names:
            data, (known, others) = measured(name), split(name)
            x, more = data.expression[z_scores(data).columns], {}
            targets = x.columns.isin(data.truth["target"])
            given = {"regulators": np.flatnonzero(x.columns.isin(data.regulators))}
            if tool == "Inferelator":
                more, targets = {"prior": known}, targets & x.columns.isin(others)
                ends = [x.columns.get_indexer(known[end]) for end in ("source", "target")]
                signs = known.assign(sign=known.get("sign", 1))["sign"].replace(0, 1)
                given["prior"] = np.array([*ends, signs])
            given["targets"] = np.flatnonzero(targets)
            found, spent = run_peer(tool, x, 3600, **given)
            if found is None:
                print(f"{tool} on {name}: {spent}", file=sys.stderr)
                continue
            spent /= 1 if tool == "PORTIA" else targets.mean()
            score = partial(aupr, truth=data.truth, targets=x.columns[targets])
            ours = seconds(name, **more)
            row = {"set": name, "AUPR": score(pd.DataFrame(found, x.columns, x.columns))}
            row |= {"ours": score(held_out(name, **more)), "CPU s": spent, "our CPU s": ours}
            rows.append(row | {"time ratio": spent / ours})
        show(tool, rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {
        each.__name__: each for each in (ranking, prior, perturbed, calibration, small, oriented)
    }
    tools, names = ([word for word in sys.argv if word in known] for known in (PEERS, SETS))
    parts["peers"] = partial(peers, tools or PEERS, names or SIX)
    for part in [word for word in sys.argv[1:] if word not in tools + names] or list(parts)[:-1]:
        parts[part]()
