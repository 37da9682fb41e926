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
from causalnb.blocks.graph.skeleton import find_skeleton
from causalnb.blocks.graph.tester import Tester
from causalnb.blocks.pair.options import load
from causalnb.blocks.pair.verdict import examine, scores_of
from causalnb.statistics.model import train
from training.block_cases import spread
from training.simulated_cases import rooted_triple, simulated_graph, with_error

Cases = list[dict[str, float]]  # features, and the label under "truth"
FIRST_SEED = 5000  # the benchmarks' seeds start at 0
DEFAULTS = OPTIONS.resolve({})


def graph_cases(rows: int, seed: int, noisy: bool) -> tuple[Cases, Cases]:
    """One graph's links and triples, each with whether it is direct, or a collider."""
    blocks, truth = simulated_graph(rows, seed, hidden=seed % 4 == 3)
    cleaned = load(with_error(blocks, seed) if noisy else blocks, None, None, DEFAULTS)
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
    sizes = enumerate([49] * 70 + [200] * 42 + [800] * 21, FIRST_SEED)
    graphs = [(rows, seed, noisy) for seed, rows in sizes for noisy in (False, True)]
    found = dict(zip(graphs, spread(graph_cases, graphs), strict=True))
    # With many rows, a mediator that is measured with error leaves a small but significant link.
    write("direct", [links for links, _ in found.values()])
    # The triples of small studies are the doubtful ones, and those of large ones would swamp them.
    small = [(rows, seed, noisy) for rows, seed, noisy in graphs if rows <= 200 and not noisy]
    write("collider", [found[graph][1] for graph in small])
    write("carrier", spread(carrier_cases, ((FIRST_SEED + k,) for k in range(900))), mirrored=True)
