"""Print the coefficients for causalnb/blocks/odds.py. Run it after `training.blocks`.

python -m training.block_graphs
"""

from sklearn.linear_model import LogisticRegression

from benchmarks.block_cases import simulated_graph
from causalnb.blocks.graph.analysis import OPTIONS
from causalnb.blocks.graph.edges import triple_terms, unshielded
from causalnb.blocks.graph.odds import direct_terms
from causalnb.blocks.graph.skeleton import Tester, find_skeleton
from causalnb.blocks.pair.default import default_scores
from causalnb.blocks.pair.options import load
from causalnb.blocks.pair.verdict import examine
from training.block_cases import spread

Cases = list[tuple[list[float], bool]]
FIRST_SEED = 5000  # the benchmarks' seeds start at 0


def graph_cases(rows: int, seed: int) -> tuple[Cases, Cases]:
    """One graph's links and triples, each with whether it is direct, or a collider."""
    blocks, truth = simulated_graph(rows, seed, hidden=seed % 4 == 3)
    options = OPTIONS.resolve({})
    cleaned = load(blocks, None, None, options)
    findings, tester = find_skeleton(cleaned, options["fdr"]), Tester(cleaned, {})
    links = [link for link, finding in findings.items() if finding.direct]
    leans = default_scores([examine(link, cleaned, "auto").sample for link in links], 0)
    direct = [
        (
            direct_terms(findings[link].p_value, findings[link].left, lean.hidden_cause),
            link in truth or link[::-1] in truth,
        )
        for link, lean in zip(links, leans, strict=True)
    ]
    colliders = [
        (
            triple_terms(tester, triple, links, findings),
            all((end, triple.centre) in truth for end in triple.ends),
        )
        for triple in unshielded(links, findings)
    ]
    return direct, colliders


if __name__ == "__main__":
    sizes = [49] * 70 + [200] * 28
    found = spread(graph_cases, ((rows, FIRST_SEED + k) for k, rows in enumerate(sizes)))
    for name, parts in zip(("DIRECT", "COLLIDER"), zip(*found, strict=True), strict=True):
        terms, truths = zip(*(case for part in parts for case in part), strict=True)
        model = LogisticRegression(C=10, fit_intercept=False).fit(terms, truths)
        print(name, "=", model.coef_[0].round(2).tolist())
