"""Saving, exports, the magic, sweeps and the blocks panel's offer."""

import zipfile
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from planted import study

import causalnb as cn
from causalnb.jupyter.magics import _run
from causalnb.jupyter.panels import open_panel
from causalnb.jupyter.scope import Scope

ODD = "=<b>$x$</b>"


def test_saved_and_exported_labels_stay_text(tmp_path):
    x, m, y = study()
    result = cn.mediation(x, m.rename(columns={"m0": ODD}), y, names=("diet", "<i>gut", "bmi"))
    for ending in ("causalnb", "csv", "xlsx", "svg", "html"):
        result.save(tmp_path / f"r.{ending}")
    again = cn.load(tmp_path / "r.causalnb")
    assert repr(again) == repr(result) and again.mediators.equals(result.mediators)
    assert f"'{ODD}" in set(pd.read_csv(tmp_path / "r.csv")["mediator"])
    assert b'name="effects"' in zipfile.ZipFile(tmp_path / "r.xlsx").read("xl/workbook.xml")
    assert ODD in {
        text.text for text in ElementTree.parse(tmp_path / "r.svg").findall(".//{*}text")
    }
    for page in (result._repr_html_(), report := (tmp_path / "r.html").read_text()):
        assert "your claim" in page and "hidden cause" in page
        assert "<i>" not in page and "=<b>" not in page
    assert "Imai K" in report and "<h2>Effects</h2>" in report


def test_the_magic_names_its_tables_and_takes_several_blocks():
    diet, gut, bmi = study()
    names = {"diet": diet, "gut": gut.iloc[:, :9], "blood": gut.iloc[:, 9:], "bmi": bmi}

    def magic(line, cell=None):
        return _run(line, cell, Scope(names, {}, {}))

    assert magic("mediation diet gut bmi fdr=0.1").names == ("diet", "gut", "bmi")
    assert magic("mediation outcome=bmi mediators=gut exposure=diet").names == (
        "diet",
        "gut",
        "bmi",
    )
    assert magic("mediation diet gut blood bmi").blocks.index.tolist() == ["blood", "gut"]
    with pytest.raises(cn.InputError, match="EXPOSURE MEDIATORS OUTCOME"):
        magic("mediation diet gut")
    sweep = magic("sweep mediation diet gut blood bmi fdr=[0.01,0.1] runs=2 subsample=0.8")
    assert sweep.metrics[0] == "indirect" and sweep.table["error"].isna().all()
    assert set(sweep.edges.query("share == 1")["source"]) == {"m0", "m1"}
    assert sweep.table["indirect"].nunique() == 2


def test_a_sweep_is_scored_against_the_true_mediators():
    sweep = cn.sweep(cn.mediation, *study(), grid={"fdr": [0.01]}, truth=["m0", "m1", "m5", "m6"])
    assert sweep.table[["recall", "precision"]].to_numpy().tolist() == [[0.5, 1]]


def test_the_blocks_panel_offers_a_path_of_two_arrows():
    diet, gut, bmi = study(300, 4)
    notebook = {"cn": cn, "diet": diet.to_frame(), "gut": gut, "bmi": bmi.to_frame()}
    tables = {name: notebook[name] for name in ("diet", "gut", "bmi")}
    panel = open_panel("blocks", tables, {"knowledge": "diet -> gut\ngut -> bmi"}, notebook)
    panel.wait(120)
    [offer] = panel._paths._buttons.children[1:]
    assert offer.description == "diet → gut → bmi"
    offer.click()
    panel.wait(120)
    exec(panel._paths.code, notebook)
    np.testing.assert_allclose(panel.mediation.effects, notebook["result"].effects)
    assert panel.mediation.names == ("diet", "gut", "bmi")
    panel.run()
    panel.wait(120)
    assert panel.mediation is None
    panel.close()
