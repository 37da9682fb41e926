"""What the tests of magics share."""

import pandas as pd
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import causalnb as cn

COHORT = cn.datasets.cohort(60).blocks
GENES = cn.datasets.random_dag(12, 100, seed=0)


def new_shell():
    shell = InteractiveShell(config=Config(HistoryManager={"enabled": False}))
    shell.run_line_magic("load_ext", "causalnb")
    shell.user_ns.update(COHORT, expr=GENES.expression, skeleton=GENES.truth.to_undirected())
    shell.user_ns["table"] = pd.concat([COHORT["food"].add_prefix("food "), COHORT["body"]], axis=1)
    return shell


def causal(shell, line, cell=None):
    if cell is None:
        return shell.run_line_magic("causal", line)
    return shell.run_cell_magic("causal", line, cell)
