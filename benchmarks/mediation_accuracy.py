"""Mediation on measured tables with planted effects: python -m benchmarks.mediation_accuracy [RUNS]

The tables are in the folder omics of CAUSALNB_DATA.
"""

import sys

import pandas as pd

import causalnb as cn
from benchmarks.harness import show
from benchmarks.mediation_cases import COUNTS, PLANTED, TABLES, Case, each_alone, planted

STRENGTHS = (3, 4, 6)
FIRST_SEED = 100_000  # the method's constants were chosen on lower seeds


def measured(case: Case) -> dict[str, float]:
    """Our errors and the baseline's, on one study."""
    result = cn.mediation(case.exposure, case.mediators, case.outcome, n_jobs=1)
    alone, row = each_alone(case), {}
    for name, found in (("", set(result.discoveries)), (" alone", set(alone.index[alone <= 0.05]))):
        row[f"false{name}"] = len(found - case.carriers) / max(len(found), 1)
        row[f"power{name}"] = len(found & case.carriers) / PLANTED
    total, _, indirect, _ = (each for _, each in result.effects.iterrows())
    row["covers"] = indirect.low <= case.indirect <= indirect.high
    row["excludes 0"] = indirect.low > 0
    row["excludes 0, clear total"] = indirect.low > 0 if total.p_value < 1e-4 else None
    return row | {"block test": result.p_value <= 0.05}


def main(runs: int) -> None:
    rows = []
    for name in (*TABLES, *COUNTS):
        for turn, (strength, both) in enumerate((s, b) for s in STRENGTHS for b in (PLANTED, 0)):
            for run in range(runs):
                case = planted(name, FIRST_SEED * (1 + turn) + run, strength, both)
                kind = "counts" if name in COUNTS else "levels"
                size = "49 to 64" if len(case.outcome) < 100 else "112 to 500"
                about = {"kind": kind, "samples": size, "strength": strength, "both": both}
                rows.append(measured(case) | about | {"studies": "all"})
    table = pd.DataFrame(rows).astype({"excludes 0, clear total": float})
    for both, title in ((PLANTED, "Five columns carry half the effect"), (0, "No column has both")):
        some = table[table["both"] == both]
        measures = some.columns[:7] if both else ["block test", "false alone", "covers"]
        means = [
            some.groupby(by)[list(measures)].mean().rename(index=f"{by}: {{}}".format)
            for by in ("studies", "strength", "samples", "kind")
        ]
        show(f"{title} ({len(some)} studies)", pd.concat(means).reset_index(names="group"))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 20)
