"""Small made-up files in the layouts of common tools."""

import zipfile
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import causalnb as cn

CASES = Path(__file__).with_name("cases")
SAMPLES = [f"P{k:02}" for k in range(1, 25)]


@pytest.mark.parametrize(
    ("name", "width", "feature", "value"),
    [
        ("humann_pathabundance.tsv", 4, "PWY-100: made-up route 1", 33),
        ("bracken_combined.tsv", 12, "Genus0 species0", 288),
        ("maxquant_proteinGroups.txt", 10, "Q00000", 4468267),
        ("metaboanalyst_columns.csv", 12, "200.0/2900", 25516.2),
        ("deseq_extra.csv", 12, "SOX2", 59),
        ("salmon_panel.tsv", 12, "ENSG00000000000", 21.001),
        ("olink_wide.csv", 4, "IL6", 6.2495),
        ("olink_long.csv", 4, "IL6", 6.0),
        ("nmr_panel.xlsx", 4, "M1", 3.7325),
        ("metabolon_book.xlsx", 6, "35", 256734),
        ("metabolon_origscale.xlsx", 12, "compound 0", 118449),
        ("metaphlan2_merged.tsv", 4, "s__G_sp0", 25.8318),
        ("qiime_level6.csv", 12, "d__Bacteria;p__P0;g__G0", 90),
        ("no_sample_metadata_group.biom", 4, "a", 9),
        ("table.qza", 4, "a", 9),
        ("cells.loom", 12, "SOX2", 3),
    ],
)
def test_only_the_measurements_are_read(name, width, feature, value):
    table = cn.read_table(CASES / name)
    assert table.index.tolist() == SAMPLES
    assert table.select_dtypes("number").shape == table.shape == (24, width)
    assert table.loc["P01", feature] == value


def test_plink_has_its_ids_second_and_minus_nine_for_a_gap():
    table = cn.read_table(CASES / "plink.pheno")
    assert (table.shape, table.index[0]) == ((40, 1), "I1001")
    assert np.isnan(table.loc["I1004", "ldl"])


def test_a_rank_that_loses_a_share_says_so():
    np.testing.assert_allclose(
        cn.read_table(CASES / "metaphlan2_merged.tsv").sum(axis=1), 100, 1e-4
    )
    strains = cn.read_table(CASES / "metaphlan2_merged.tsv", rank="strain")
    lost = 1 - strains.sum(axis=1).mean() / 100
    assert f"{lost:.1%} of the abundance has no strain" in " ".join(strains.attrs["notes"])


def test_metadata_in_a_qiime_level_table_stay_out_of_the_log_ratios():
    result = cn.direction(CASES / "qiime_level6.csv", CASES / "clinic.csv")
    assert "24 samples (P01, P02, P03, …) × 12 columns" in result.reading
    assert "'site', 'age'" in " ".join(result.notes)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "final.shared",
            "label\tGroup\tnumOtus\tOtu001\tOtu002\n0.03\tA\t2\t5\t1\n0.03\tB\t2\t7\t0\n",
            {"Otu001": [5, 7], "Otu002": [1, 0]},
        ),
        (
            "geno.raw",
            "FID IID PAT MAT SEX PHENOTYPE rs1_A\n1 A 0 0 1 -9 2\n1 B 0 0 2 -9 NA\n",
            {"rs1_A": [2, np.nan]},
        ),
        ("p.psam", "#IID\tSEX\tbmi\nA\t1\t-9\nB\t2\t20\n", {"SEX": [1, 2], "bmi": [np.nan, 20]}),
        ("p.pheno", " FID  IID   bmi\n   1    A  21.5\n   1    B    20 \n", {"bmi": [21.5, 20]}),
        (
            "families.tsv",
            "# Gene Family\tA_Abundance-RPKs\tB_Abundance-RPKs\n"
            "UNMAPPED\t9\t9\nU1\t1\t2\nU1|g__x\t1\t2\n",
            {"U1": [1, 2]},
        ),
        (
            "proteinGroups.txt",
            "Protein IDs\tIntensity\tIntensity A\tIntensity B\tOnly identified by site\n"
            "Q1\t5\t5\t0\t\nQ2\t3\t1\t2\t+\nQ3\t3\t1\t2\t\n",
            {"Q1": [5, np.nan], "Q3": [1, 2]},
        ),
        (
            "peaks.csv",
            "Name,A,B\nClass,0,1\nurea,1,2\nlactate,3,4\n",
            {"urea": [1, 2], "lactate": [3, 4]},
        ),
        (
            "htseq.tsv",
            "gene\tA\tB\ttotal\nActb\t1\t2\t3\n__no_feature\t8\t9\t17\nN_unmapped\t3\t3\t6\n",
            {"Actb": [1, 2]},
        ),
        (
            "limma.csv",
            ",logFC,AveExpr,t,P.Value,adj.P.Val,A,C\nx,1,2,3,.1,.2,5,6\ny,1,2,3,.1,.2,7,8\n",
            {"x": [5, 6], "y": [7, 8]},
        ),
    ],
)
def test_other_forms(tmp_path, name, text, expected):
    (tmp_path / name).write_text(text)
    table = cn.read_table(tmp_path / name)
    assert table.index[0] == "A"
    np.testing.assert_equal(table.to_dict("list"), expected)


@pytest.mark.parametrize(
    ("name", "text", "step"),
    [
        (
            "one.bracken",
            "name\ttaxonomy_id\ttaxonomy_lvl\tkraken_assigned_reads\nx\t1\tS\t4\n",
            "Bracken.*merge",
        ),
        (
            "peptides.txt",
            "Sequence\tLeading razor protein\tIntensity A\nAK\tQ1\t4\n",
            "MaxQuant.*proteinGroups",
        ),
        ("g.fam", "1 1 0 0 1 -9\n", "PLINK"),
        ("p.pheno", "F1 I1 2.5\nF1 I2 3\nF2 I3 4\n", "PLINK.*FID IID"),
        ("matrix.mtx", "%%MatrixMarket", "10x"),
        ("deseq.csv", ",baseMean,log2FoldChange,padj\nx,1,2,.1\ny,1,2,.1\n", "none of its columns"),
    ],
)
def test_what_holds_no_table_of_samples_is_refused_by_name(tmp_path, name, text, step):
    (tmp_path / name).write_text(text)
    with pytest.raises(cn.InputError, match=step):
        cn.read_table(tmp_path / name)


def test_10x_and_an_artifact_without_a_table(tmp_path):
    counts = sparse.csc_array(np.array([[1, 0], [0, 2], [3, 4]]))
    with h5py.File(tmp_path / "filtered.h5", "w") as file:
        for part in ("data", "indices", "indptr"):
            file[f"matrix/{part}"] = getattr(counts, part)
        file["matrix/barcodes"], file["matrix/features/name"] = (
            [b"AA-1", b"CC-1"],
            [b"x", b"y", b"z"],
        )
    assert cn.read_table(tmp_path / "filtered.h5").loc["CC-1"].to_dict() == {"x": 0, "y": 2, "z": 4}
    with zipfile.ZipFile(tmp_path / "tree.qza", "w") as archive:
        archive.writestr("0/data/tree.nwk", "();")
    with pytest.raises(cn.InputError, match="no feature table"):
        cn.read_table(tmp_path / "tree.qza")


@pytest.fixture(scope="module")
def cells():
    rng = np.random.default_rng(0)
    batch = rng.integers(0, 2, 120)
    noise = rng.normal(size=(120, 6))
    obs = pd.DataFrame({"batch": np.array(["a", "b"])[batch], "donor": np.arange(120) // 4})
    data = anndata.AnnData(noise + 3.0 * batch[:, None], obs=obs.rename("c{}".format))
    data.layers["clean"] = noise
    data.raw = anndata.AnnData(sparse.csr_matrix(rng.normal(size=(120, 9))), obs=data.obs)
    return data


def test_anndata_offers_its_obs_layers_and_raw(cells, tmp_path):
    cells.write_h5ad(tmp_path / "cells.h5ad")
    assert len(cn.gene_network(cells, method="aracne").edges)
    for data in (cells, tmp_path / "cells.h5ad"):
        assert cn.gene_network(data, method="aracne", covariates="batch").edges.empty
        assert cn.gene_network(data, method="aracne", layer="clean").edges.empty
        assert len(cn.gene_network(data, layer="raw").nodes) == 9
    assert len(cn.gene_network(cells.raw).nodes) == 9
    assert cn.read_table(tmp_path / "cells.h5ad", layer="raw").shape == (120, 9)
    result = cn.direction(cells[:, :3], cells[:, 3:], covariates=["batch"], subjects="donor")
    assert result.verdict == "independent"
    assert "Repeated measures of 30 subjects." in result.notes
    with pytest.raises(cn.InputError, match="did you mean 'clean'"):
        cn.gene_network(cells, layer="claen")
    with pytest.raises(cn.InputError, match="layer would be ignored"):
        cn.gene_network(cells.to_df(), layer="clean")
