"""Fit the three small models of a graph, on simulated blocks. Run it after `training.blocks`.

python -m training.block_graphs
"""

from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

from causalnb.blocks.graph.analysis import OPTIONS
from causalnb.blocks.graph.carriers import carrier_features
from causalnb.blocks.graph.edges import unshielded
from causalnb.blocks.graph.features import collider_features, direct_features
from causalnb.blocks.graph.skeleton import Tester, find_skeleton
from causalnb.blocks.pair.options import load
from causalnb.blocks.pair.verdict import examine, scores_of
from causalnb.statistics.model import train
from training.block_cases import spread
from training.simulated_cases import rooted_triple, simulated_graph

Cases = list[dict[str, float]]  # features, and the label under "truth"
FIRST_SEED = 5000  # the benchmarks' seeds start at 0
DEFAULTS = OPTIONS.resolve({})


def graph_cases(rows: int, seed: int) -> tuple[Cases, Cases]:
    """One graph's links and triples, each with whether it is direct, or a collider."""
    blocks, truth = simulated_graph(rows, seed, hidden=seed % 4 == 3)
    cleaned = load(blocks, None, None, DEFAULTS)
    tests, tester = find_skeleton(cleaned, DEFAULTS["fdr"]), Tester(cleaned)
    links = [link for link, test in tests.items() if test.direct]
    scores = scores_of([examine(link, cleaned) for link in links], DEFAULTS, 0)
    direct = [
        direct_features(tests[link], score.hidden_cause)
        | {"truth": bool({link, link[::-1]} & truth)}
        for link, score in zip(links, scores, strict=True)
    ]
    colliders = [
        {name: runs[0] for name, runs in collider_features(tester, triple, links, tests, 0).items()}
        | {"truth": all((end, triple.centre) in truth for end in triple.ends)}
        for triple in unshielded(links, tests, set(links))
    ]
    return direct, colliders


def carrier_cases(seed: int) -> Cases:
    """A root and two blocks, if all three are linked. Where neither carries, either is as true."""
    blocks, carries = rooted_triple(seed)
    cleaned = load(blocks, None, None, DEFAULTS)
    if not all(test.dependent for test in find_skeleton(cleaned, DEFAULTS["fdr"]).values()):
        return []
    return [carrier_features(cleaned, "root", ("a", "b")) | {"truth": carries or seed % 2}]


def write(name: str, parts: list[Cases], **how: bool) -> None:
    """Fit one model and put it into the package."""
    table = pd.DataFrame([case for part in parts for case in part])
    labels = np.asarray(table.pop("truth"), bool)
    path = Path(str(files("causalnb.blocks.graph") / f"{name}.json"))
    train(dict(table.items()), labels, **how).write(path)


if __name__ == "__main__":
    sizes = [49] * 70 + [200] * 28
    found = spread(graph_cases, ((rows, FIRST_SEED + k) for k, rows in enumerate(sizes)))
    for name, parts in zip(("direct", "collider"), zip(*found, strict=True), strict=True):
        write(name, list(parts))
    write("carrier", spread(carrier_cases, ((FIRST_SEED + k,) for k in range(900))), mirrored=True)
