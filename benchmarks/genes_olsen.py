"""The poster's table and box plots: python -m benchmarks.genes_olsen [figure.png]"""

import sys

from benchmarks.harness import show
from causalnb.replications import olsen

if __name__ == "__main__":
    results = {name: olsen.experiment(*setting) for name, setting in olsen.settings().items()}
    table = olsen.summary(results).rename_axis(["data", "source"]).reset_index()
    show("Directed F0.5 with the true skeleton, mean of ten runs", table.round(3).fillna(""))
    for name, runs in results.items():
        means = runs.groupby(["choice", "rule"], sort=False).mean().drop(columns="run")
        show(name, means.reset_index())
    for path in sys.argv[1:]:
        olsen.plot(results).savefig(path)
