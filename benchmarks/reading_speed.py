"""`cn.read_table` against `pandas.read_csv`: ``python -m benchmarks.reading_speed``."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import causalnb as cn
from benchmarks.harness import seconds, show, versus


def main() -> None:
    rng, rows = np.random.default_rng(0), []
    for shape in ((250, 15_000), (150_000, 25)):
        values = rng.normal(6, 2, shape)
        kinds = {
            "four decimals": values.round(4),
            "all digits": values,
            "counts": rng.poisson(np.exp(values / 2)),
            "5% gaps": np.where(rng.random(shape) < 0.05, np.nan, values.round(3)),
        }
        for kind, cells in kinds.items():
            table = pd.DataFrame(cells).add_prefix("g").rename("s{}".format).rename_axis("sample")
            with tempfile.TemporaryDirectory() as folder:
                table.to_csv(path := Path(folder) / "table.csv")
                ours = seconds(lambda path=path: cn.read_table(path))
                theirs = seconds(lambda path=path: pd.read_csv(path, index_col=0))
            rows.append(versus(f"{shape[0]:,} × {shape[1]:,}, {kind}", ours, "pandas", theirs, 1))
    show("Reading a CSV file", rows)


if __name__ == "__main__":
    main()
