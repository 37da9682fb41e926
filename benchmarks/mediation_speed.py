"""Mediation beside R's `mediation`, and at scale: python -m benchmarks.mediation_speed

Times are CPU seconds on one thread. The rows for R need Rscript on the PATH, with that package.
"""

import os
import shutil
import subprocess
import tempfile
import time
from io import StringIO
from pathlib import Path

import pandas as pd

import causalnb as cn
from benchmarks.harness import run_python, show, versus
from benchmarks.mediation_cases import planted

_TIMED_IN_R = 4
_START = """
suppressMessages(library(mediation)); set.seed(1)
d <- read.csv("d.csv", stringsAsFactors = TRUE)
"""
_FRAMING = """
m <- lm(emo ~ treat + age + educ + gender + income, d)
y <- glm(cong_mesg ~ emo + treat + age + educ + gender + income, binomial("probit"), d)
r <- mediate(m, y, treat = "treat", mediator = "emo", sims = 4000)
write.table(rbind(c(r$tau.coef, r$tau.ci), c(r$z.avg, r$z.avg.ci), c(r$d.avg, r$d.avg.ci)))
"""
_EACH = """
cat(system.time(for (k in 3:ncol(d)) {
  d$m <- d[[k]]
  mediate(lm(m ~ exposure, d), lm(outcome ~ m + exposure, d), treat = "exposure", mediator = "m")
})[["user.self"]])
"""
_LARGE = """
import resource, time, numpy as np, causalnb as cn
rng = np.random.default_rng(0)
x, m = rng.standard_normal({0}), rng.standard_normal(({0}, {1}))
m[:, :5] += 0.5 * x[:, None]
y = x + 0.5 * m[:, :5].sum(axis=1) + rng.standard_normal({0})
start = time.process_time()
found = cn.mediation(x, m, y, n_jobs=1).discoveries
print(time.process_time() - start, resource.getrusage(0).ru_maxrss / 1e6, len(found))
"""


def in_r(code: str, table: pd.DataFrame) -> str:
    """What R prints, with `table` as d."""
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "d.csv"), index=False)
        Path(folder, "run.R").write_text(_START + code)
        return subprocess.check_output(["Rscript", "run.R"], cwd=folder, text=True)


def cpu_seconds(*tables: object, **options: object) -> float:
    """Of the second of two runs."""
    for _ in range(2):
        start = time.process_time()
        cn.mediation(*tables, n_jobs=1, **options)
    return time.process_time() - start


def beside_r() -> None:
    folder = Path(os.environ["CAUSALNB_DATA"], "mediation", "framing")
    names = ("exposure", "mediators", "outcome", "covariates")
    x, m, y, known = (pd.read_csv(folder / f"{name}.csv.gz", index_col=0) for name in names)
    ours = cn.mediation(x, m["emo"], y, covariates=known).effects.iloc[:3, :3]
    theirs = pd.read_csv(
        StringIO(in_r(_FRAMING, x.join([m, y, known]))), sep=" ", skiprows=1, header=None
    )
    ours[["R", "R low", "R high"]] = theirs.to_numpy()[:, 1:]
    show("The framing experiment, through emo", ours.reset_index(names="effect"))
    case = planted("do_liver/proteins", 0, 4)
    few = pd.concat([case.exposure, case.outcome, case.mediators.iloc[:, :_TIMED_IN_R]], axis=1)
    width = case.mediators.shape[1]
    peer = float(in_r(_EACH, few)) * width / _TIMED_IN_R
    own = cpu_seconds(case.exposure, case.mediators, case.outcome)
    job = f"{width} mediators × {len(few)} samples"
    show("Speed", [versus(job, own, f"mediate on each, from {_TIMED_IN_R}", peer, 300)])


def main() -> None:
    if shutil.which("Rscript") and "CAUSALNB_DATA" in os.environ:
        beside_r()
    mice = cn.datasets.do_mice()
    seconds = cpu_seconds(mice.exposure, mice.mediators, mice.outcome, covariates=mice.covariates)
    show("The mouse study", [{"seconds": seconds}])
    rows = []
    for shape in ((500, 20_000), (100_000, 100)):
        figures = map(float, run_python(_LARGE.format(*shape)).split())
        rows.append(
            {"samples × mediators": shape}
            | dict(zip(("seconds", "peak GB", "found (5 planted)"), figures, strict=True))
        )
    show("Simulated large tables", rows)


if __name__ == "__main__":
    main()
