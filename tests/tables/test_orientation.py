"""Genes in rows are turned, or the user is asked; lists and truths are read as they come."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import causalnb as cn
from causalnb.datasets.download import fetch
from causalnb.tables.study import prepare

CASES = Path(__file__).with_name("cases")
RNG = np.random.default_rng(0)
SYMBOLS = ["SOX2", "PAX6", "MYC", "TP53", "GATA3", "FOXA1", "ACTB", "ESR1", "KLF4", "NANOG"]
NAMELESS = [f"x-{k}" for k in range(10)]
LEVELS = RNG.normal(0, 0.5, (30, 10)) + RNG.uniform(3, 12, 10)


def table(genes, samples="P{:02}", values=LEVELS):
    return pd.DataFrame(values, [samples.format(k) for k in range(30)], genes)


@pytest.mark.parametrize(
    "right",
    [
        table(SYMBOLS),
        table(SYMBOLS, "heat {} min"),
        table(NAMELESS),
        table([f"ENSG{k:011}" for k in range(10)], "{}h", RNG.normal(size=(30, 10))),
    ],
    ids=["symbols", "conditions", "levels", "accessions"],
)
def test_either_way_round_gives_the_same_table(tmp_path, right):
    for given in (right, right.T):
        given.to_csv(tmp_path / "t.csv")
        pd.testing.assert_frame_equal(cn.read_table(tmp_path / "t.csv"), right)
        for form in (given, pd.read_csv(tmp_path / "t.csv")):
            assert sorted(cn.gene_network(form).nodes) == sorted(right)


def test_an_unclear_table_is_refused_until_something_tells(tmp_path):
    right = table(NAMELESS, "{}-y")
    right.T.to_csv(path := tmp_path / "t.csv")
    for call in (cn.read_table, cn.gene_network):
        with pytest.raises(cn.InputError, match='samples="columns" or samples="rows"'):
            call(path)
    for given in (path, right.T):
        assert len(cn.gene_network(given, samples="rows").nodes) == 30
        for more in ({"samples": "columns"}, {"regulators": ["x-1"]}, {"knowledge": "roots: x-1"}):
            assert sorted(cn.gene_network(given, **more).nodes) == NAMELESS
        assert sorted(cn.orient(given, [("x-1", "x-2")]).nodes) == NAMELESS
        study = prepare({"genes": given, "diet": right.iloc[::-1, :2].add_prefix("food")})
        assert study.blocks["genes"].values.shape == (30, 10)
    assert len(cn.gene_network(cn.read_table(path, samples="rows")).nodes) == 30


def test_two_tables_of_the_same_genes_are_both_turned():
    study = prepare({"copies": table(SYMBOLS).T, "rna": table(SYMBOLS, values=LEVELS**2).T})
    assert len(study.samples) == 30


def test_samples_that_differ_in_level_stay_samples():
    weights = table(
        [f"week {k}" for k in range(10)], "M{}", RNG.normal(size=(30, 1)) + LEVELS / 99 + 20
    )
    assert len(cn.gene_network(weights.reset_index(names="mouse")).nodes) == 10
    assert (
        len(prepare({"a": weights.iloc[:, :6], "b": weights.iloc[:, 4:].add_suffix("b")}).samples)
        == 30
    )


def test_measured_files_under_a_blank_corner():
    assert cn.read_table(fetch("bsubtilis/expression.tsv.gz")).shape == (266, 4218)
    cells = cn.read_table(CASES / "symbols_by_barcodes.csv")
    assert (cells.shape, cells.loc["AGGATTCTGTTGCAGA-1", "SOX2"]) == ((24, 12), 6.81)


@pytest.mark.parametrize(
    "text",
    [
        "SOX2\nMYC\nGATA3\n",
        "TF\nSOX2\nMYC\nGATA3\n",
        '"x"\n"1" "SOX2"\n"2" "MYC"\n"3" "GATA3"\n',
        "family,symbol\nHMG,SOX2\nbHLH,MYC\nZn,GATA3\n",
        "SOX2, MYC, GATA3\n",
    ],
)
def test_a_list_of_regulators_keeps_every_name(tmp_path, text):
    (path := tmp_path / "tfs.txt").write_text(text)
    for given in (path, str(path)):
        notes = cn.gene_network(table(SYMBOLS), regulators=given).notes
        assert "Only 3 listed regulators may be sources." in notes
        assert "not measured" not in " ".join(notes)


def test_regulators_from_a_table_and_those_that_were_not_measured():
    for given in (cn.read_table(CASES / "tf_list.txt"), pd.read_csv(CASES / "tf_list.txt")):
        assert "Only 3 listed" in " ".join(cn.gene_network(table(SYMBOLS), regulators=given).notes)
    notes = cn.gene_network(table(SYMBOLS), regulators=["SOX2", "OCT4"]).notes
    assert "1 of the listed regulators were not measured: 'OCT4'." in notes


def test_a_truth_of_targets_by_regulators():
    edges = [("SOX2", "PAX6"), ("MYC", "TP53"), ("GATA3", "FOXA1")]
    path = CASES / "prior_targets_by_tfs.tsv"
    for truth in (path, pd.read_csv(path, sep="\t"), pd.read_csv(path, sep="\t").T):
        assert cn.evaluate(edges, truth)[["precision", "recall"]].tolist() == [1, 1]


def test_the_marks_of_causal_learn_are_arrows():
    path = CASES / "causallearn_matrix.csv"
    for truth in (path, pd.read_csv(path, index_col=0)):
        assert cn.evaluate([("b", "a"), ("b", "c")], truth)["precision"] == 0
        assert cn.evaluate([("a", "b"), ("c", "b")], truth)["shd"] == 0


def test_a_truth_with_genes_that_were_not_measured():
    graph = cn.gene_network(table(SYMBOLS), knowledge="SOX2 -> MYC")
    with pytest.warns(match="1 genes of the truth were not measured.*'OCT4'"):
        assert cn.evaluate(graph, [("SOX2", "MYC"), ("OCT4", "MYC")])["recall"] == 1
