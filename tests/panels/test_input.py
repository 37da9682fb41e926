"""What the user gives a panel reaches the analysis whole, or the panel says why not."""

from io import BytesIO
from pathlib import Path

import pandas as pd
import pytest
from driving import CASES, assert_reproduces, choose, controls, settled, text_of, upload

import causalnb as cn
from causalnb.datasets.download import fetch


def cut(panel, table, *patterns):
    """Make the first blocks the columns of one table that match these patterns."""
    for k, pattern in enumerate(patterns):
        choose(panel, "Table", table, k)
        choose(panel, "Columns", pattern, k)


def ran(panel):
    """The result, after checking that the code gives it in a notebook without variables."""
    panel.run()
    assert_reproduces(panel, {})
    return panel.result


def columns_read(result):
    steps = [step.facts for step in result.record.steps if step.kind == "read"]
    return {facts["table"]: facts["columns"] for facts in steps}


def names(panel):
    return [each.value for each in controls(panel, "Block")]


def workbook(**sheets):
    with pd.ExcelWriter(content := BytesIO(), engine="xlsxwriter") as book:
        for name, table in sheets.items():
            table.to_excel(book, sheet_name=name, index=False)
    return content.getvalue()


def test_cut_blocks_are_adjusted_for_the_right_mice(start):
    panel = start("blocks")
    upload(panel, "conf_wide.csv")
    cut(panel, "conf_wide", "a_*", "b_*")
    assert len(ran(panel).edges) == 1
    upload(panel, "conf_meta.csv", label="sample table")
    choose(panel, "Adjust for", ("age",))
    assert ran(panel).edges.empty


def test_cut_tables_keep_their_link(start):
    panel = start("blocks", *(repr(str(CASES / f"mouse_{k}.csv")) for k in "ab"))
    choose(panel, "Columns", "food_*, fibre", 0)
    choose(panel, "Columns", "gut_*", 1)
    a, b = (pd.read_csv(CASES / f"mouse_{k}.csv", index_col=0) for k in "ab")
    expected = cn.block_graph({"mouse_a": a.iloc[:, :4], "mouse_b": b}).edges
    assert len(expected) == 1
    pd.testing.assert_frame_equal(ran(panel).edges, expected)


@pytest.mark.parametrize("name", ["wide_index", "wide_lod", "wide_bar"])
def test_only_chosen_columns_enter_a_block(start, name):
    panel = start("blocks")
    upload(panel, f"{name}.csv")
    upload(panel, "host.csv")
    choose(panel, "Columns", "sleep_*")
    assert columns_read(result := ran(panel)) == {name: 3, "host": 3}
    assert set(result.dropped["kind"]) <= {"row"}


def test_subjects_that_seldom_repeat_are_on_offer(start):
    panel = start("blocks")
    upload(panel, "wide_fewrep.csv")
    cut(panel, "wide_fewrep", "food_*", "gut_*")
    choose(panel, "From table", "wide_fewrep")
    choose(panel, "Subject", "patient")
    count = pd.read_csv(CASES / "wide_fewrep.csv")["patient"].nunique()
    assert f"Repeated measures of {count} subjects." in ran(panel).notes


@pytest.mark.slow
def test_the_infants_subjects_come_from_their_own_metadata(start):
    folder = "microbiome_metabolome/HE_INFANTS_MFGM_2019"
    panel = start("blocks", *(repr(str(fetch(f"{folder}/{k}.tsv"))) for k in ("genera", "mtb")))
    upload(panel, "metadata.tsv", fetch(f"{folder}/metadata.tsv").read_bytes(), "sample table")
    choose(panel, "Subject", "Subject")
    choose(panel, "Adjust for", ("Age",))
    assert any(note.startswith("Repeated measures") for note in ran(panel).notes)


def test_worksheets_keep_their_names(start):
    panel = start("blocks")
    upload(panel, "nonascii.xlsx")
    assert sorted(ran(panel).nodes) == sorted(["Ernährung", "腸内細菌", "16S"])


def test_categories_become_a_block_and_other_worksheets_are_named(start):
    sleep = pd.read_csv(CASES / "sleep.csv")
    groups = sleep[["sample_id"]].assign(diet=["chow", "fat", "sugar"] * 40)
    notes = pd.DataFrame({"About": ["Made in spring", "Ask the lab"]})
    panel = start("blocks")
    upload(panel, "s.xlsx", workbook(**{"Read me": notes, "diet, given": groups, "sleep": sleep}))
    assert names(panel) == ["diet, given", "sleep"]
    assert "Read me&#x27; was left out" in text_of(panel)
    controls(panel, "Add")[0].click()
    assert ran(panel).edges[["source", "target"]].values.tolist() == [["diet, given", "sleep"]]
    assert "they show no link between diet, given and sleep" in text_of(panel)
    upload(panel, "s.xlsx", workbook(night=sleep, **{"diet, given": groups}))
    assert names(panel) == ["diet, given", "night"]


def test_an_error_stays_until_its_file_is_corrected(start, notebook):
    panel = start("blocks")
    upload(panel, "latin.csv")
    upload(panel, "sleep.csv")
    assert panel.error.startswith("latin.csv: it is not UTF-8")
    corrected = (CASES / "latin.csv").read_text("cp1252").encode()
    upload(panel, "latin.csv", corrected)
    assert ran(panel).n == 120
    earlier = panel.code
    upload(panel, "latin.csv", b"\n".join(corrected.splitlines()[:101]))
    assert names(panel) == ["sleep", "latin"]
    assert "replaces the earlier" in text_of(panel) and "press Run" in text_of(panel)
    assert ran(panel).n == 100
    exec(earlier, scope := {})
    assert scope["result"].n == 120


def test_the_code_does_not_undo_an_edit_of_an_upload(start, notebook):
    panel = start("blocks")
    upload(panel, "sleep.csv")
    upload(panel, "host.csv")
    notebook["host_2"].drop(notebook["host_2"].index[:16], inplace=True)
    panel.run()
    assert_reproduces(panel, notebook)
    assert panel.result.n == 100
    assert Path("uploads/.gitignore").read_text() == "*\n"


@pytest.mark.parametrize("uploaded", [False, True])
def test_a_table_can_be_turned_either_way(start, notebook, uploaded):
    table = notebook["expr"].iloc[:40].rename(index="x{}y".format).T.rename_axis("gene")
    notebook["genes"] = table
    panel = start("network", *["genes"] * (not uploaded), method="'clr'")
    if uploaded:
        upload(panel, "counts.csv", table.to_csv().encode())
    for lying, samples in (("columns", 40), ("rows", 12), ("columns", 40)):
        choose(panel, "Samples in", lying)
        assert_reproduces(panel, notebook)
        assert panel.result.n == samples


def test_regulators_a_prior_and_perturbations_have_controls(start, notebook):
    expr = notebook["expr"] = notebook["expr"].rename(index="s{}".format).rename_axis("sample")
    genes = list(expr)
    about = pd.DataFrame({"ko": [genes[0]] * 10 + [""] * 190}, expr.index).iloc[::-1]
    panel = start("network", "expr")
    upload(panel, "tfs.txt", "\n".join(genes[:4]).encode(), "regulators")
    upload(panel, "known.csv", f"source,target\n{genes[1]},{genes[7]}\n".encode(), "prior")
    upload(panel, "about.csv", about.to_csv().encode(), "sample table")
    choose(panel, "Perturbed gene", "ko")
    assert_reproduces(panel, {"expr": expr})
    assert set(settled(panel).regulators) == set(genes[:4])
    assert {"Prior", "Perturbed"} <= {note.partition(":")[0] for note in panel.result.notes}


def test_the_command_can_choose_columns(start, notebook):
    notebook["wide"] = wide = pd.read_csv(CASES / "conf_wide.csv")
    notebook["parts"] = {"a": cn.Table(wide, "a_*"), "b": cn.Table(wide, ["b_0", "b_2"])}
    panel = start("blocks", "parts")
    assert_reproduces(panel, notebook)
    assert columns_read(panel.result) == {"a": 3, "b": 2}


def test_an_anndatas_own_columns_serve_as_covariates(start, notebook):
    anndata = pytest.importorskip("anndata")
    expr = notebook["expr"].rename(index="c{}".format)
    batches = pd.DataFrame({"batch": ["a", "b"] * 100}, expr.index)
    notebook["cells"] = anndata.AnnData(expr, obs=batches)
    panel = start("network", "cells")
    choose(panel, "From table", "cells.obs")
    choose(panel, "Adjust for", ("batch",))
    assert_reproduces(panel, notebook)
    assert "Adjusted for batch." in panel.result.notes
