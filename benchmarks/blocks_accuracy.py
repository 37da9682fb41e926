"""How often block directions are right.

python -m benchmarks.blocks_accuracy methods     every method on the same pairs
python -m benchmarks.blocks_accuracy verdicts    the default's arrows, where due and where not
python -m benchmarks.blocks_accuracy sim         the SIM and SIM-ln pairs
python -m benchmarks.blocks_accuracy graphs      simulated graphs of ten blocks
"""

import sys
from itertools import product

import numpy as np
import pandas as pd

import causalnb as cn
from benchmarks.blocks_real import one_line_rule
from benchmarks.harness import show
from benchmarks.lingam_peer import group_lingam
from benchmarks.shares import share
from causalnb.blocks.pair.analysis import OPTIONS
from causalnb.blocks.pair.options import load
from causalnb.replications.sokolovska import miic_votes
from training.blocks import AS_GIVEN, OUT_OF_FOLD
from training.real_pairs import block_pairs, sim_pairs, tuebingen_pairs
from training.simulated_cases import SIMULATED, simulated_graph, simulated_pairs

METHODS = {
    "drbm": {"method": "drbm"},
    "drbm, logistic": {"method": "drbm", "estimator": "logistic"},
    "drbm, counts": {"method": "drbm", "estimator": "counts"},
    **{name: {"method": name} for name in ("trace", "igci", "reci", "anm", "lsnm")},
    "cure, one component": {"method": "cure", "components": 1},
}


def miic_vote(x: np.ndarray, y: np.ndarray) -> float:
    """MIIC's arrows from binned components of x to those of y, less those the other way."""
    forward, backward = miic_votes(x, y, bins=3).loc["majority"]
    return forward - backward


def _cleaned(x: pd.DataFrame, y: pd.DataFrame) -> list[np.ndarray]:
    cleaned = load({"x": x, "y": y}, None, None, OPTIONS.resolve(AS_GIVEN))
    return [block.raw for block in cleaned.sample(("x", "y")).blocks]


def _scores(tables: list[tuple[pd.DataFrame, pd.DataFrame]]) -> dict[str, np.ndarray]:
    """Every rival's score for each (cause, effect). Peers get them in alternating order."""
    signs = np.resize([1, -1], len(tables))
    arrays = [_cleaned(*pair)[::sign] for pair, sign in zip(tables, signs, strict=True)]
    scores = {}
    scores["GroupDirectLiNGAM"] = signs * [lean for lean, _ in group_lingam(arrays)]
    scores["MIIC on components"] = signs * [miic_vote(*pair) for pair in arrays]
    scores["the one-line rule"] = [one_line_rule(*pair) for pair in tables]
    scores |= {
        name: [cn.direction(*pair, **options, **AS_GIVEN).score for pair in tables]
        for name, options in METHODS.items()
    }
    return {name: np.array(values, dtype=float) for name, values in scores.items()}


def methods() -> None:
    """The share of right signs; a score of zero counts as half right."""
    pairs = [*block_pairs(), *tuebingen_pairs()]
    tables = [(p.cause.reset_index(drop=True), p.effect.reset_index(drop=True)) for p in pairs]
    cases = pd.read_csv(OUT_OF_FOLD).set_index("name").loc[[pair.name for pair in pairs]]
    simulated = [(p.x, p.y) for name in SIMULATED for _, p in simulated_pairs(name, 10)]
    default = [*cases["score"], *(cn.direction(*pair).score for pair in simulated)]
    extra = pd.DataFrame({"collection": "simulated", "source": range(len(simulated)), "weight": 1})
    cases, rows = pd.concat([cases, extra], ignore_index=True), []
    for name, scores in ({"auto": np.array(default)} | _scores(tables + simulated)).items():
        groups = cases.assign(right=(np.sign(scores) + 1) / 2).groupby("collection")
        shares = {
            group: "missing" if np.isnan(scores).all() else share(part, "right")
            for group, part in groups
        }
        rows.append({"method": name} | shares)
    show("Sign of the score", rows)


def verdicts(count: int = 40) -> None:
    """Simulated pairs with a cause, with a hidden common cause, and with no link."""
    rows = []
    for name in SIMULATED:

        def run(name: str = name, **how: object) -> pd.DataFrame:
            found = (
                cn.direction(pair.x, pair.y) for _, pair in simulated_pairs(name, count, **how)
            )
            return pd.DataFrame(
                [(r.score > 0, r.cause is not None) for r in found], columns=["right", "arrow"]
            )

        causal = run()
        rows.append(
            {
                "family": name,
                "causal: arrow": causal["arrow"].mean(),
                "arrows right": causal.query("arrow")["right"].mean(),
                "correlated noise: sign right": run(correlated_noise=True)["right"].mean(),
                "confounded: arrow": run(link="confounded")["arrow"].mean(),
                "independent: arrow": run(link="independent")["arrow"].mean(),
            }
        )
    table = pd.DataFrame(rows)
    show("Verdicts", [*rows, {"family": "all", **table.mean(numeric_only=True)}])


def sim() -> None:
    """The SIM and SIM-ln pairs of Mooij et al. 2016, which nothing is trained on."""
    rows = []
    for name in ("SIM", "SIM-ln"):
        pairs = [(pair.cause, pair.effect) for pair in sim_pairs(name)]
        found = [cn.direction(*pair) for pair in pairs]
        arrows = [each.score > 0 for each in found if each.cause]
        mixed = [cn.direction(x, y.sample(frac=1, random_state=0), ids=False) for x, y in pairs]
        rows.append(
            {
                "pairs": name,
                "leans right": np.mean([each.score > 0 for each in found]),
                "one-line rule": np.mean([np.sign(one_line_rule(*p)) + 1 for p in pairs]) / 2,
                "rows shuffled": np.mean([each.score > 0 for each in mixed]),
                "arrows right": f"{sum(arrows)} of {len(arrows)}",
            }
        )
    show("Simulated single variables", rows)


def _graph_case(
    rows: int, seed: int, hidden: bool, **options: object
) -> tuple[pd.Series, pd.DataFrame]:
    """A graph's scores and its arrows."""
    blocks, truth = simulated_graph(rows, seed, hidden)
    graph = cn.block_graph(blocks, **options)
    arrows = graph.edges.query("directed")
    right = [arrow in truth for arrow in zip(arrows["source"], arrows["target"], strict=True)]
    known = pd.DataFrame(sorted(truth), columns=["source", "target"])
    return cn.evaluate(graph, known), arrows.assign(right=np.array(right, dtype=bool))


def graphs(count: int = 21) -> None:
    """Directed precision, recall and F0.5, and whether `confidence` means what it says."""
    settings = [(49, False, "auto"), (200, False, "auto"), (49, True, "auto"), (200, True, "auto")]
    rows = []
    for samples, hidden, method in [*settings, *product((49, 200), [False], ("reci", "drbm"))]:
        # The paper draws an arrow for any lead.
        seeds, options = range(7), {"method": method, "epsilon": 0}
        if method != "drbm":
            seeds, options = range(count), {"method": method}
        scores, arrows = zip(
            *(_graph_case(samples, s, hidden, **options) for s in seeds), strict=True
        )
        means, drawn = pd.DataFrame(scores).fillna(0).mean(), pd.concat(arrows)
        rows.append(
            {"method": method, "rows": samples, "hidden block": hidden}
            | dict(means[["precision", "recall", "f05", "skeleton_f05"]])
            | {"mean confidence": drawn["confidence"].mean(), "arrows right": drawn["right"].mean()}
        )
    show("Graphs of ten blocks", rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (methods, verdicts, sim, graphs)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
