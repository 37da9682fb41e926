"""Public benchmark networks, downloaded on first use."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from causalnb.datasets.download import fetch
from causalnb.datasets.graphs import GeneData, as_digraph, within
from causalnb.options import Option

if TYPE_CHECKING:
    import networkx as nx

_SOURCE_GRAPHS = {
    "yeast": "gnw_networks/yeast_transcriptional_network_Balaji2006.tsv",
    "ecoli": "gnw_networks/ecoli_transcriptional_network_regulonDB_6_7.tsv",
}


def _with_truth(expression: pd.DataFrame, graph: Any) -> GeneData:
    truth = as_digraph(graph)
    truth.add_nodes_from(expression.columns)
    return GeneData(expression, truth)


def syntren300() -> GeneData:
    """800 samples of 300 E. coli genes, simulated by SynTReN; 428 edges, self-loops left out.

    From the R package grndata (Bellot, Olsen and Meyer; GPL-3).
    """
    import rdata

    data, net = (
        rdata.read_rda(fetch(f"syntren/{name}.rda"), default_encoding="utf-8")[name]
        for name in ("syntren300.data", "syntren300.net")
    )
    expression = pd.DataFrame(data.to_numpy(), columns=[str(gene) for gene in data.columns])
    return _with_truth(expression, net.to_pandas())


def dream4(network: int = 1) -> GeneData:
    """Network 1, 2 or 3 of DREAM4's multifactorial challenge: 100 simulated samples of 100 genes.

    From GeneNetWeaver (Marbach, Schaffter, Prill, Stolovitzky et al.; MIT).
    """
    network = within("network", network, 1, 3)
    data = fetch(f"dream4/insilico_size100_{network}_multifactorial.tsv")
    gold = fetch(f"dream4/DREAM4_GoldStandard_InSilico_Size100_multifactorial_{network}.tsv")
    return _with_truth(pd.read_csv(data, sep="\t"), pd.read_csv(gold, sep="\t", header=None))


def lucas() -> GeneData:
    """LUCAS: 2000 simulated samples of 12 binary variables, 12 edges (Guyon et al. 2008)."""
    data, graph = (pd.read_csv(fetch(f"lucas/{name}.csv")) for name in ("lucas0", "Lucas_graph"))
    return _with_truth(data, graph)


def sachs() -> GeneData:
    """11 proteins measured in 7466 cells, nine conditions pooled; 20 edges (Sachs et al. 2005)."""
    lines = fetch("sachs/sachs.2005.ground.truth.graph.txt").read_text("utf-8").splitlines()
    edges = [tuple(line.split()[1::2]) for line in lines if "-->" in line]
    return _with_truth(pd.read_csv(fetch("sachs/sachs.2005.continuous.txt"), sep="\t"), edges)


def bsubtilis() -> GeneData:
    """4218 genes of Bacillus subtilis measured on 266 arrays, with a curated network.

    Edges of the truth have a `sign`, and ``truth.graph["regulators"]`` lists the transcription
    factors. Nicolas et al. 2012; Arrieta-Ortiz et al. 2015; from the Inferelator (BSD).
    """
    levels, signs = (
        pd.read_csv(fetch(f"bsubtilis/{name}.tsv.gz"), sep="\t", index_col=0)
        for name in ("expression", "gold_standard")
    )
    data = _with_truth(
        levels.T, signs.reindex(levels.index, fill_value=0).T[lambda x: x.index.isin(levels.index)]
    )
    for source, target, about in data.truth.edges(data=True):
        about["sign"] = int(signs.at[target, source])
    listed = pd.read_csv(fetch("bsubtilis/tf_names.tsv"), header=None)[0]
    data.truth.graph["regulators"] = sorted(set(listed) & set(levels.index))
    return data


def source_graph(organism: str = "yeast", *, genes: int | None = None) -> "nx.DiGraph":
    """GeneNetWeaver's source network of "yeast" (Balaji et al. 2006) or "ecoli" (RegulonDB 6.7).

    With `genes`, only so many are kept: the regulators first, then targets in the order of names.
    """
    organism = Option("organism", "yeast", "", choices=tuple(_SOURCE_GRAPHS)).check(organism)
    path = fetch(_SOURCE_GRAPHS[organism])
    graph = as_digraph(pd.read_csv(path, sep="\t", header=None, usecols=[0, 1], na_filter=False))
    if genes is None:
        return graph
    ranked = sorted(graph, key=lambda gene: not graph.out_degree(gene))
    return as_digraph(graph.subgraph(ranked[: within("genes", genes, 2, len(graph))]))
