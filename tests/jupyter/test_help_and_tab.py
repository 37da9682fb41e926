import re
from pathlib import Path

import pytest
from IPython.core.completer import provisionalcompleter
from IPython.core.error import UsageError
from magic_shell import COHORT, causal, new_shell

import causalnb as cn
from causalnb.analyses import HOMES, analysis_called
from causalnb.jupyter.calls import keywords


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("raw data").mkdir()
    for name in ("scans.csv", "scans (1).csv", "raw data/day-1.csv", "scans.ipynb"):
        COHORT["body"].to_csv(name)
    return new_shell()


def offers(shell, text):
    """What Tab offers at the | of `text`, or else at its end."""
    before, _, after = text.partition("|")
    with provisionalcompleter():
        return {each.text for each in shell.Completer.completions(before + after, len(before))}


@pytest.mark.parametrize(
    "text, expected",
    [
        ("%causal d", {"direction", "demo"}),
        ("r = %causal direction food nu", {"nutrients"}),
        ("%causal direction food gut bin", {"bins=", "binning="}),
        ("%causal orient expr skeleton order=a", {"auto", "avg"}),
        ("%causal sweep orient expr skeleton check", {"checkpoint="}),
        ("%causal help cov", {"covariates"}),
        ("%%causal blocks fd", {"fdr="}),
        ("%%causal to=graph fd", {"fdr="}),
        ("%%causal\nfood\nfd", {"fdr = "}),
        ("%%causal\nfood\nro", {"roots: "}),
        ("%%causal network\nreg", {"regulators = "}),
        ("%%causal\nmethod = d", {"drbm"}),
        ("%%causal\nfat = adi", {"adipose"}),
        ("%%causal\ndiet = food\nflora = gut\ndiet -> f", {"flora"}),
        ("%%causal\ntiers: diet <|\ndiet = food\nscans.csv\n_t = 1\nfdr = 0.1", {"diet", "scans"}),
        ('%%causal\nsize = table[["bmi",\n"crp"]]\ngut->si', {"size"}),
        ('%%causal\nsize = "raw data/d', {'"raw data/day-1.csv"'}),
        ("%causal blocks food sca", {"scans.csv", '"scans (1).csv"'}),
        ("%causal blocks food covariates=scans.", {"scans.csv"}),
        ("%causal blocks raw", {'"raw data/'}),
        ('%causal blocks "raw data/d', {'"raw data/day-1.csv"'}),
        ('%causal blocks "raw data/d|" food', {'"raw data/day-1.csv'}),
    ],
)
def test_tab_completes(shell, text, expected):
    assert offers(shell, text) == expected


@pytest.mark.parametrize("start", ["sca", "'sca", '"raw data/'])
def test_the_magic_accepts_the_paths_that_tab_offers(shell, start):
    paths = offers(shell, f"%causal direction food {start}")
    assert paths and all(causal(shell, f"direction food {path}").n == 60 for path in paths)


def test_help_lists_subcommands_and_options(shell, capsys):
    causal(shell, "")
    causal(shell, "help blocks")
    shown = " ".join(capsys.readouterr().out.split())
    assert "%causal orient EXPRESSION SKELETON" in shown
    assert "false discovery rate" in shown and "Default: 0.05." in shown


def test_help_explains_every_option_in_words(shell, capsys):
    functions = [cn.sweep, *(analysis_called(name).function for name in HOMES)]
    for name in {name for function in functions for name in keywords(function)} | {"to", "tiers"}:
        causal(shell, f"help {name}")
        shown = capsys.readouterr().out
        assert shown.startswith(name) and len(shown.split()) > 8
        assert not re.search(r"\b[Ee]q\.|help\(|As for|poster|[A-Z]\([XY]", shown), name


def test_help_finds_choices_narrows_to_an_analysis_and_mends_names(shell, capsys):
    causal(shell, "help mrnet")
    causal(shell, "help mediation fdr")
    titles = [line for line in capsys.readouterr().out.splitlines() if line[:1].strip()]
    assert titles == ["method, in network", "fdr, in mediation"]
    with pytest.raises(UsageError, match="did you mean 'covariates'"):
        causal(shell, "help covariate")
