"""How close Boltzmann machines come to simulated 5 x 5 tables, from 5,000 rows of each.

python -m benchmarks.drbm_accuracy
"""

import numpy as np

import causalnb as cn
from benchmarks.harness import show
from causalnb.blocks.published.mechanisms import estimate

TABLES, ROWS = 100, 5000
MARGINAL = np.array([0.45, 0.25, 0.15, 0.1, 0.05])
LEVELS = np.arange(5)[:, None]


def one_by_one(counts):
    found = []
    for table in counts:
        x, y = np.divmod(np.repeat(np.arange(25), table.ravel()), 5)
        machine = cn.DRBM().fit(x[:, None], y)
        found.append((np.exp(machine.score_samples(LEVELS)), machine.predict_proba(LEVELS)))
    return map(np.array, zip(*found, strict=True))


def rows():
    random = np.random.default_rng(2019)
    truth = random.dirichlet([0.8] * 5, (TABLES, 5))
    joint = (MARGINAL[:, None] * truth).reshape(TABLES, 25)
    counts, seeds = random.multinomial(ROWS, joint).reshape(TABLES, 5, 5), np.arange(TABLES)
    found = {
        "the counts themselves": estimate(counts, seeds, {"estimator": "counts"}),
        "`cn.DRBM()`": one_by_one(counts),
    }
    for epochs in (25, 100, 400):
        options = {"estimator": "drbm", "hidden": (5, 5, 5), "epochs": epochs}
        found[f"the method's batches, {epochs} epochs"] = estimate(counts, seeds, options)
    for name, (marginal, conditional) in found.items():
        errors = {
            "P(X)": np.abs(marginal - MARGINAL).sum(axis=1) / 2,
            "P(Y given X)": np.abs(conditional - truth).sum(axis=2) @ MARGINAL / 2,
        }
        yield {"estimate": name} | {
            f"{what}, {how}": f"{summary(values):.3f}"
            for what, values in errors.items()
            for how, summary in (("mean", np.mean), ("worst", np.max))
        }


if __name__ == "__main__":
    show(f"Total variation from the truth, over {TABLES} tables", rows())
