"""Simulators with known truth, and downloads of public data."""

from causalnb.datasets.blocks import BlockData, BlockPair, block_dag, block_pair
from causalnb.datasets.expression import (
    binary_network,
    kinetic_network,
    random_dag,
    saturating_network,
)
from causalnb.datasets.genes import bsubtilis, dream4, lucas, sachs, source_graph, syntren300
from causalnb.datasets.graphs import GeneData, hub_graph, random_graph
from causalnb.datasets.mediated import MediationData, combo, do_mice
from causalnb.datasets.microobes import cohort
from causalnb.datasets.public_blocks import microbiome_metabolome, nutrimouse, tuebingen

__all__ = [
    "BlockData",
    "BlockPair",
    "GeneData",
    "MediationData",
    "binary_network",
    "block_dag",
    "block_pair",
    "bsubtilis",
    "cohort",
    "combo",
    "do_mice",
    "dream4",
    "hub_graph",
    "kinetic_network",
    "lucas",
    "microbiome_metabolome",
    "nutrimouse",
    "random_dag",
    "random_graph",
    "sachs",
    "saturating_network",
    "source_graph",
    "syntren300",
    "tuebingen",
]
