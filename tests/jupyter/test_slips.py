"""A slip gets one line that names it, and never becomes an analysis."""

from pathlib import Path

import pytest
from IPython.core.error import UsageError
from magic_shell import COHORT, causal, new_shell

from causalnb.jupyter.parse import words

BLOCKS = 'diet = table.filter(like="food ")\nnutrients\n'


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("new").mkdir()
    for name in ("scans.csv", "new/table.csv", "my scans.csv"):
        COHORT["body"].to_csv(name)
    shell = new_shell()
    shell.run_cell("import pandas as pd; more = {'fat': adipose}; fat = body")
    return shell


def message(shell, line, cell=None):
    with pytest.raises(UsageError) as error:
        causal(shell, line, cell)
    assert "\n" not in str(error.value)
    return str(error.value)


@pytest.mark.parametrize(
    "lines, remedy",
    [
        ('covariate = body[["bmi"]]', "did you mean 'covariates'"),
        ('Covariates = body[["bmi"]]', "did you mean 'covariates'"),
        ('covars = body[["bmi"]]', "did you mean 'covariates'"),
        ('confounders = body[["bmi"]]', "did you mean 'covariates'"),
        ("adjust for = body", "did you mean 'covariates'"),
        ("knowledge: diet -> nutrients", "write diet -> nutrients"),
        ("more\nroot = fat", "write roots: fat"),
        ("covarites = bmi", "did you mean 'covariates'"),
        ('subject = body["bmi"]', "did you mean 'subjects'"),
        ("covariates: bmi", "write covariates = bmi"),
        ("covariates bmi", "write covariates = bmi"),
        ("mehtod = drbm", "did you mean 'method'"),
        ("confidance = 0.9", "did you mean 'confidence'"),
        ("fdr = 0.1 seed = 2", "one on each line"),
        ("fdr =", "nothing after"),
        ("roots = diet", "write roots: diet"),
        ("roots = gut", "write roots: gut"),
        ("root = diet", "write roots: diet"),
        ('roots = ["diet", "nutrients"]', "write roots: diet, nutrients"),
        ("roots diet", "write roots: diet"),
        ("root: diet", "write roots: a, b"),
        ("roots:", "cannot read 'roots:'"),
        ("tiers = diet < nutrients", "write tiers: diet < nutrients"),
        ("tiers diet < nutrients", "write tiers: diet < nutrients"),
        ("diet < nutrients", "write tiers: diet < nutrients"),
        ("tiers: diet, nutrients", "write < between"),
        ("tiers: diet > nutrients", "write < between"),
        ("tiers: diet -> nutrients", "write < between"),
        ("tiers: diet <", "write < between"),
        ("forbidden: diet -> nutrients", "write a -/> b"),
        ("required = diet -> nutrients", "write a -> b"),
        *(
            (f"diet {sign} nutrients", "cause -> effect")
            for sign in ["<-", "=>", "-->", ">", "--", "~", "<->"]
        ),
        ("cause = diet", "cause is made from it"),
        ("again = nutrients", "one and the same table"),
        ('t = pd.read_csv("scans.csv", index_col=0)\nsize = t[["bmi"]]', "call it _t"),
        ('t = pd.read_csv("scans.csv", index_col=0)\ncovariates = t[["bmi"]]', "call it _t"),
        ("t = body\nt = t.dropna()", "call it _t"),
        ("diet.head()", "diet would become a block"),
        ('wanted = ["bmi"]\nsize = body[wanted]', "such as _wanted"),
        ("import numpy as np", "a cell above"),
        ('diet["x"] = 1', "a cell above"),
        ("for each in diet:\n    pass", "a cell above"),
        ("%time 1", "a cell above"),
        ("print(1)", "gives nothing, not a table"),
        ("gut, body", "one block on each line"),
        ("size == body", "two equals signs"),
        ("size: body.dropna()", "write size = body.dropna()"),
        ("size = scan.csv", "did you mean 'scans.csv'"),
        ('size = "scan.csv"', "did you mean 'scans.csv'"),
    ],
)
def test_slips_in_a_cell(shell, lines, remedy):
    assert remedy in message(shell, "", BLOCKS + lines)


@pytest.mark.parametrize(
    "lines, block",
    [
        (
            '_t = pd.read_csv("scans.csv", index_col=0)\n_t = _t.dropna()\nsize = _t[["bmi"]]',
            "size",
        ),
        ("size = body.loc[diet.index][: len(diet)]", "size"),
        ('"size" = body\ncovariates = size["bmi"]', "size"),
        ('"covariate" = body', "covariate"),
        ('size = body\nknowledge = "roots: diet; diet -> size"', "size"),
        ("root = body\nroots: root", "root"),
        ('roots = body[["bmi"]]', "roots"),
        ("seeds = body\ncovariates = bmi, waist_cm", "seeds"),
        ("16S = body\n16S -> diet", "16S"),
        ("body size = my scans.csv\nbody size -> diet", "body size"),
        ('body.rename(columns={"bmi": "a->b: c"}).T.T', None),
        ("new/table.csv\ntiers: table < diet\nto = graph", "table"),
    ],
)
def test_what_only_looks_like_a_slip(shell, lines, block):
    nodes = causal(shell, "", BLOCKS + lines).nodes
    assert len(nodes) == 3 and block in (None, *nodes)


@pytest.mark.parametrize(
    "words, remedy",
    [
        ("scan.csv", "did you mean 'scans.csv'"),
        ("scans.cvs", "did you mean 'scans.csv'"),
        ("scans", "did you mean 'scans.csv'"),
        ("body.csv", "body.csv: there is no such file"),
        ("2024-scans(1).xlsx", "no such file"),
        ("new/tabel.csv", "did you mean 'table.csv'"),
        ("../nowhere/scans", "no such file"),
        ("my scans.csv", 'needs quotes: "my scans.csv"'),
        ("size=scan.csv", "did you mean 'scans.csv'"),
        ("gut covariates=scan.csv", "did you mean 'scans.csv'"),
        ('gut covariates="scan.csv"', "did you mean 'scans.csv'"),
        ("gut covariate=body", "did you mean 'covariates'"),
        ("gut food -> gut", "in quotes: knowledge="),
        ("gut roots=food", 'write knowledge="roots: a, b"'),
        (r'"C:\Users\new\scans.csv"', r"scans.csv: there is no such file"),
        (r"C:\Users\new\scans.csv", r"scans.csv: there is no such file"),
        ("tabel.bmi", "did you mean 'table'"),
    ],
)
def test_slips_in_a_line(shell, words, remedy):
    assert remedy in message(shell, f"blocks food {words}")


@pytest.mark.parametrize(
    "typed, meant",
    [
        (r'"C:\Users\new\table.csv"', r"C:\Users\new\table.csv"),
        (r'"C:\\Users\\table.csv"', r"C:\Users\table.csv"),
        (r'r"C:\Users\table.csv"', r"C:\Users\table.csv"),
        (r"'\\server\my data\a.csv'", r"\\server\my data\a.csv"),
        (r'str("data\x1\b.tsv")', r"data\x1\b.tsv"),
        (r'"a -> b\nroots: c.d"', "a -> b\nroots: c.d"),
        (r'"\t"', "\t"),
    ],
)
def test_a_windows_path_keeps_its_backslashes(typed, meant):
    assert [eval(word) for word in words(typed)] == [meant]


@pytest.mark.parametrize("path", [r'"new\table.csv"', r"new\table.csv", r'".\new\table.csv"'])
def test_a_windows_path_is_read(shell, path):
    assert causal(shell, f"direction food {path}").y == "table"


def test_a_checkpoint_need_not_exist(shell):
    causal(shell, "sweep direction food body alpha=[0.1] checkpoint=new/kept.db")
    assert Path("new/kept.db").exists()
