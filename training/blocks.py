"""Rebuild the direction model, and print its cross-validated figures.

python -m training.blocks
"""

from dataclasses import replace
from importlib.resources import files

import numpy as np
import pandas as pd

from benchmarks.block_cases import SIMULATED, simulated_pairs
from benchmarks.harness import show
from benchmarks.shares import share
from causalnb.blocks.pair.analysis import OPTIONS
from causalnb.blocks.pair.default import weigh
from causalnb.blocks.pair.model import PARTS, Model
from causalnb.datasets.mechanisms import FAMILIES
from training.block_cases import (
    gather,
    real_cases,
    score_names,
    simulated_batch,
    spread,
    whole_pair,
)
from training.block_model import Corpus, Fitter, fit
from training.real_pairs import HERE, real_pairs

SEED = 0
BATCHES = 5000
OUT_OF_FOLD = HERE / "direction_out_of_fold.csv"


def build_corpus() -> Corpus:
    """Score the simulated and the real pairs."""
    pairs = real_pairs()
    tables = [(pair.cause, pair.effect) for pair in pairs]
    whole, votes, p_values = zip(
        *spread(whole_pair, ((pair, SEED) for pair in tables)), strict=True
    )
    fields = ("name", "collection", "source", "weight", "held_out")
    described = pd.DataFrame({field: [getattr(pair, field) for pair in pairs] for field in fields})
    described["wider"] = [np.sign(cause.shape[1] - effect.shape[1]) for cause, effect in tables]
    real = spread(real_cases, ((number, pair, SEED) for number, pair in enumerate(pairs)))
    simulated = spread(simulated_batch, ((number, SEED) for number in range(BATCHES)))
    described = described.assign(vote=votes, p_value=p_values)
    return Corpus(score_names(), gather(simulated), gather(real), described, np.array(whole))


def out_of_fold(corpus: Corpus, models: list[Model]) -> pd.DataFrame:
    """Each real pair's score, and whether it gets an arrow, from a model that has not seen it."""
    defaults, table = OPTIONS.resolve({}), corpus.pairs
    leans = [weigh(*case) for case in zip(models, corpus.whole, table["vote"], strict=True)]
    sure = [lean.doubt is None and lean.chance >= defaults["confidence"] for lean in leans]
    return table[["name", "collection", "source", "weight", "wider"]].assign(
        score=np.round([lean.score for lean in leans], 4),
        arrow=np.array(sure) & (table["p_value"] <= defaults["alpha"]),
    )


def real_figures(table: pd.DataFrame) -> None:
    """Accuracy by collection and by width, and calibration."""
    table = table.assign(right=table["score"] > 0)
    blocks = table[table["collection"] != "univariate"]
    groups = dict(list(table.groupby("collection")))
    for sign, words in (
        (1, "the cause is wider"),
        (0, "equal widths"),
        (-1, "the effect is wider"),
    ):
        groups[f"blocks and R, {words}"] = blocks[blocks["wider"] == sign]
    rows = [
        {
            "pairs": name,
            "count": len(part),
            "sign right": share(part, "right"),
            "given an arrow": share(part, "arrow"),
            "arrows right": share(part[part["arrow"]], "right"),
        }
        for name, part in groups.items()
    ]
    show("Real pairs, cross-validated by source", rows)
    table["claimed"] = 1 / (1 + np.exp(-table["score"].abs()))
    bins = table.groupby(pd.cut(table["claimed"], [0.5, 0.7, 0.85, 0.95, 1]), observed=True)
    rows = [
        {
            "chance": str(span),
            "count": len(part),
            "mean": f"{part['claimed'].mean():.0%}",
            "right": share(part, "right"),
        }
        for span, part in bins
    ]
    show("Calibration", rows)


def family_figures(fitter: Fitter, final: Model) -> None:
    """Accuracy on each simulated family, with and without it in training."""
    training, left_out = ~fitter.corpus.pairs["held_out"].to_numpy(), {}
    networks = spread(fitter.network, ((training, SEED, family) for family in FAMILIES))
    for family, network in zip(FAMILIES, networks, strict=True):
        first, second, last = (part[None] for part in network)
        left_out[family] = replace(final, first=first, second=second, last=last)
    rows = []
    for name in SIMULATED:
        families, pairs = zip(*simulated_pairs(name, 140), strict=True)
        scored = spread(whole_pair, (((pair.x, pair.y), SEED) for pair in pairs))
        right = [
            [weigh(model, scores, vote).score > 0 for model in (final, left_out[family])]
            for family, (scores, vote, _) in zip(families, scored, strict=True)
        ]
        seen, unseen = np.mean(right, axis=0)
        rows.append({"family": name, "in training": f"{seen:.0%}", "left out": f"{unseen:.0%}"})
    show("Simulated pairs, sign right", rows)


def main() -> None:
    """Write the model and its out-of-fold scores."""
    fitter = Fitter(build_corpus())
    final, models = fit(fitter, SEED)
    with open(str(files("causalnb.blocks.pair") / "direction_model.npz"), "wb") as stream:
        final.write(stream)
    show("Weights", [dict(zip(PARTS, final.weights, strict=True))])
    table = out_of_fold(fitter.corpus, models)
    table.to_csv(OUT_OF_FOLD, index=False)
    real_figures(table)
    family_figures(fitter, final)


if __name__ == "__main__":
    main()
