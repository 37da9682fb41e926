"""A new analysis is a module of its own and one line of HOMES."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import causalnb

LINE = '    "spread": Home("toy", "spread", "Spread"),\n'
MODULE = """
from dataclasses import dataclass

import pandas as pd
from matplotlib.figure import Figure

from causalnb.analyses import Input, analysis
from causalnb.options import Option, Options
from causalnb.results.base import Record, Result

OPTIONS = Options(Option("power", 1, "An exponent for deviations.", int, low=1, high=3))


@dataclass(frozen=True, eq=False, repr=False)
class Spread(Result):
    value: float

    def summary(self):
        return f"The spread is {self.value:g}."

    def main_table(self):
        return pd.DataFrame([self.measures()])

    def measures(self):
        return {"spread": self.value}

    def plot(self):
        return Figure()


@analysis(
    purpose="How far do values spread?",
    inputs=(Input("table", "Table"),),
    options=OPTIONS,
    methods=lambda options: ["Deviations were averaged [@toy]."],
    assumptions=lambda options: ["The middle is 0."],
    citations={"toy": "A note on spread."},
)
def spread(table, *, seed=0, n_jobs=None, client=None, **options):
    chosen = OPTIONS.resolve(options)
    value = float((table.abs() ** chosen["power"]).to_numpy().mean())
    return Spread(Record.of("spread", chosen, seed, len(table)), value)
"""
USE = """
from pathlib import Path

import pandas as pd
from IPython.core.completer import provisionalcompleter
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

import causalnb as cn

shell, table = InteractiveShell.instance(), pd.DataFrame({"a": [2.0, -2.0] * 10})
shell.user_ns["table"] = table
shell.run_line_magic("load_ext", "causalnb")
found = shell.run_line_magic("causal", "spread table power=2")
assert isinstance(found, cn.Spread) and found.value == 4 and "Spread" in cn.__all__
assert "The spread is 4." in found._repr_html_()
with capture_output() as shown:
    answer = shell.run_line_magic("causal", "help spread")
assert "An exponent" in f"{shown.stdout}{answer}{[each.data for each in shown.outputs]}"
with provisionalcompleter():
    line = "%causal spread table pow"
    assert "power=" in [each.text for each in shell.Completer.completions(line, len(line))]
found.save("found.causalnb")
assert cn.load("found.causalnb").value == 4
found.save("found.xlsx")
found.save("found.html")
assert all(text in Path("found.html").read_text() for text in ("A note on", "The middle is 0"))
swept = cn.sweep(cn.spread, table, grid={"power": [1, 3]})
assert swept.table["spread"].tolist() == [2, 8]
swept.save("swept.html")
assert "Deviations were averaged" in Path("swept.html").read_text()
"""


@pytest.mark.slow
def test_magics_help_sweeps_store_and_report_need_no_edit(tmp_path):
    package = Path(shutil.copytree(Path(causalnb.__file__).parent, tmp_path / "causalnb"))
    (package / "toy.py").write_text(MODULE)
    homes = package / "analyses.py"
    homes.write_text(homes.read_text().replace("HOMES = {\n", "HOMES = {\n" + LINE))
    places = {"PYTHONPATH": str(tmp_path), "IPYTHONDIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", USE], cwd=tmp_path, env=os.environ | places, check=True)
