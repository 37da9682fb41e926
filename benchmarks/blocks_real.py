"""The default's answers on real pairs, each from models that never saw the pair's source.

python -m benchmarks.blocks_real
"""

import numpy as np
import pandas as pd

from benchmarks.harness import show
from benchmarks.shares import share
from causalnb.blocks.pair.default import LIKELY_HIDDEN
from training.blocks import OUT_OF_FOLD
from training.real_pairs import MULTIVARIATE, real_pairs

_GENERAL = ["blocks", "R"]
_OMICS_CAUSES = ["cnv", "mrna-protein", "splicing", "baseline-later"]
_BANDS = [0.5, 0.7, 0.85, 0.95, 1]


def one_line_rule(x: pd.DataFrame, y: pd.DataFrame) -> float:
    """Positive for x → y: the cause has fewer distinct values and less correlated columns."""

    def looks(table: pd.DataFrame) -> float:
        coded = table.apply(lambda c: c if c.dtype.kind in "fiub" else pd.factorize(c)[0])
        return coded.nunique().median() / len(coded) + np.nanmean(coded.corr().abs())

    return looks(y) - looks(x)


def _right(scores: pd.Series) -> pd.Series:
    return (np.sign(scores) + 1) / 2


def _row(name: str, pairs: pd.DataFrame) -> dict[str, object]:
    arrows = pairs.query("arrow")
    return {
        "pairs": f"{name} ({len(pairs)})",
        "leans right": share(pairs, "right"),
        "one-line rule": share(pairs, "rule"),
        "rows shuffled": share(pairs, "shuffled"),
        "arrows drawn": share(pairs, "arrow"),
        "arrows right": f"{arrows['right'].sum():.0f} of {len(arrows)}",
        "hidden cause named": int((pairs["hidden"] > LIKELY_HIDDEN).sum()),
    }


def main() -> None:
    """Print every table."""
    answers = pd.read_csv(OUT_OF_FOLD).set_index("name")
    rule = pd.Series({pair.name: one_line_rule(pair.cause, pair.effect) for pair in real_pairs()})
    answers = answers.assign(right=_right(answers["score"]), shuffled=_right(answers["shuffled"]))
    binary = answers.query("collection == 'binary'")
    pairs = answers.query("collection != 'binary'").assign(rule=lambda _: _right(rule))
    confounded, pairs = pairs.query("kind == 'confounded'"), pairs.query("kind != 'confounded'")
    general = pairs[pairs["collection"].isin(_GENERAL)]
    parts = dict(tuple(pairs.groupby("collection"))) | {
        "omics to omics": pairs.query("kind in @_OMICS_CAUSES"),
        "general, rule broken": general.query("rule < 1"),
        "multivariate Tübingen": pairs.loc[[f"Tübingen {number}" for number in MULTIVARIATE]],
    }
    show("Real pairs with a known direction", [_row(*part) for part in parts.items()])
    bands = pairs.assign(chance=1 / (1 + np.exp(-pairs["score"].abs())), holds=pairs["rule"] == 1)
    bands = bands.groupby(["holds", pd.cut(bands["chance"], _BANDS)], observed=True)
    table = bands.agg(pairs=("right", "size"), said=("chance", "mean"), right=("right", "mean"))
    show(
        "Calibration, by whether the one-line rule holds",
        table.reset_index().astype({"chance": str}).to_dict("records"),
    )
    show(
        "Where no arrow, or only one way, is right",
        [
            {
                "pairs": f"{name} ({len(part)})",
                "false arrows": int(false.sum()),
                "arrows": int(part["arrow"].sum()),
                "hidden cause named": int((part["hidden"] > LIKELY_HIDDEN).sum()),
            }
            for name, part, false in (
                ("confounded omics", confounded, confounded["arrow"]),
                ("one binary cause", binary, binary["arrow"] & (binary["score"] < 0)),
            )
        ],
    )


if __name__ == "__main__":
    main()
