"""The measured sets under $CAUSALNB_DATA/genes, each with its reference network."""

import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

#: Sets of one organism share a reference, and Salmonella's is carried over from E. coli's.
ORGANISMS = {
    "arabidopsis_nitrate": "Arabidopsis",
    "bsub_biofilm": "B. subtilis",
    "bsub_nicolas": "B. subtilis",
    "ecoli_oxygen": "E. coli",
    "ecoli_precise": "E. coli",
    "salmonella_d23580": "E. coli",
    "human_bladder": "human",
    "human_geuvadis": "human",
    "human_knockdown": "human",
    "lreuteri": "L. reuteri",
    "mdc_beeline": "mouse",
    "mouse_perturbseq": "mouse",
    "mtb_modulome": "M. tuberculosis",
    "synechococcus": "Synechococcus",
    "yeast_brem": "yeast",
    "yeast_cellcycle": "yeast",
    "yeast_kemmeren": "yeast",
}
#: In the others expression says too little about the reference to learn a ranking from.
MICROBES = ("B. subtilis", "E. coli", "L. reuteri", "Synechococcus", "yeast")


class Measured(NamedTuple):
    expression: pd.DataFrame
    truth: pd.DataFrame  # its edges between measured genes
    regulators: list[str]
    perturbed: pd.Series | None


def folder():
    """Where the sets are; they have no public address."""
    path = Path(os.environ.get("CAUSALNB_DATA", "")) / "genes"
    if not path.is_dir():
        raise FileNotFoundError("set CAUSALNB_DATA to a folder that holds the measured genes/ sets")
    return path


@cache
def measured(name):
    here = folder() / name
    expression = pd.read_parquet(here / "expr.parquet").rename(columns=str)
    truth = pd.read_csv(here / "truth.tsv", sep="\t", dtype={"source": str, "target": str})
    truth = truth[truth[["source", "target"]].isin(set(expression)).all(axis=1)]
    perturbed = None
    if (here / "samples.tsv").exists():
        said = pd.read_csv(here / "samples.tsv", sep="\t", dtype=str).get("perturbed")
        if said is not None and said.isin(expression.columns).any():
            perturbed = said.set_axis(expression.index)
    return Measured(expression, truth, (here / "regulators.txt").read_text().split(), perturbed)


def half_of_the_genes(data, which=0):
    """Runs of 50 genes by name, so that an operon is seldom on both sides."""
    names = np.sort(data.expression.columns.to_numpy(str))
    return names[np.arange(len(names)) // 50 % 2 == which]


def shuffled(prior, column, rng, share=1.0, among=None):
    """A prior in which this share of the edges has another edge's end, or one of `among`."""
    wrong, values = rng.random(len(prior)) < share, prior[column].to_numpy(object).copy()
    values[wrong] = (
        rng.permutation(values[wrong]) if among is None else rng.choice(among, wrong.sum())
    )
    return prior.assign(**{column: values})


def renamed(prior, rng):
    """A prior whose sets of targets are right, each under another regulator's name."""
    names = prior["source"].unique()
    return prior.assign(
        source=prior["source"].map(dict(zip(names, rng.permutation(names), strict=True)))
    )
