"""Files of each format version, from simulated data. Every release must load them as they are.

The values here are those that the results had before they were saved.
"""

from pathlib import Path

import causalnb as cn


def load(name, version=1):
    return cn.load(Path(__file__).parent / "saved" / f"version{version}-{name}.causalnb")


def test_a_direction():
    result = load("vote")
    assert (result.verdict, result.score, result.n) == ("undecided", -0.013924994729, 60)
    assert (result.runs.shape, result.points.shape) == ((40, 4), (60, 2))
    assert result.options["estimator"] == "counts"
    assert result.plot().axes


def test_a_graph():
    result = load("blocks")
    assert result.edges[["source", "target", "directed"]].values.tolist() == [
        ["environment", "host", True],
        ["bacteria", "environment", False],
    ]
    assert result.scores.loc["environment", "bacteria"] == 0.7567095003049353
    assert result.pair("host", "environment").strength == 0.6620508843481583
    assert result.options["knowledge"] == cn.Knowledge(required=[("environment", "host")])
    assert result.dropped["label"].tolist() == ["Streptococcus"]
    assert result.plot().axes


def test_a_sweep():
    result = load("sweep")
    assert result.table["shd"].tolist() == [4.0, 4.0, 9.0, 9.0, 4.0, 4.0, 9.0, 9.0]
    assert result.table["theta"].tolist() == [-0.01, -0.01, None, None, -0.01, -0.01, None, None]
    assert result.best["f05"] == 0.7575757575757576
    assert result.plot().axes


def test_version_1_gains_its_steps_and_gives_a_report(tmp_path):
    result = load("blocks")
    assert any("log-ratios" in str(step) for step in result.record.steps)
    result.save(tmp_path / "report.html")
    assert "log-ratios" in (tmp_path / "report.html").read_text()


def test_results_of_version_2():
    blocks, mediation, genes = (load(name, 2) for name in ("blocks", "mediation", "genes"))
    assert blocks.edges["left"].tolist() == [0.7951672453222522, 0.7297741816593525]
    assert blocks.reading.startswith("Joined on patient: 60 of 60 samples.")
    assert mediation.effects.loc["total", "estimate"] == 0.012052922364072387
    assert (len(genes.edges), genes.activities.shape) == (16, (100, 9))
    assert all(result.plot().axes for result in (blocks, mediation, genes))


def test_results_of_version_3():
    blocks, oriented = (load(name, 3) for name in ("blocks", "orient"))
    assert blocks.edges["left"].tolist() == [
        0.8769668075403373,
        0.7757585760722082,
        0.5084504497924378,
    ]
    assert blocks.pairs[0].axes[0] == "summary of 4 columns, led by Lachnospira"
    assert (len(oriented.edges), oriented.skeleton_given) == (18, True)
    assert all(result.plot().axes for result in (blocks, oriented))


def test_graphs_of_every_version_know_their_nodes():
    assert [load("blocks", version).node_kind for version in (1, 2, 3)] == ["block"] * 3
    assert load("genes", 2).node_kind == "gene"
