"""Fit the models behind ``gene_network`` and ``orient``.

    python -m training.genes [graphs] [regulons]

Everything is seeded and runs on one thread. The regulon models need the measured sets; see
gene_sets.py.
"""

import sys
from pathlib import Path

from threadpoolctl import threadpool_limits

from causalnb.networks.default import models
from causalnb.runtime.scope import running_on
from training.gene_graphs import fit_graph_models
from training.gene_regulons import fit_regulon_models

PARTS = {"graphs": fit_graph_models, "regulons": fit_regulon_models}

if __name__ == "__main__":
    with threadpool_limits(1), running_on(1):
        for part in sys.argv[1:] or PARTS:
            for name, model in PARTS[part]().items():
                model.write(Path(models.__file__).with_name(f"{name}.json"))
