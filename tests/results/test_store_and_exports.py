"""Saving loses nothing, and in every export a label is text."""

import base64
import dataclasses
import json
import re
import zipfile
from html.parser import HTMLParser
from itertools import pairwise
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

import causalnb as cn
from causalnb.output import export as exports
from causalnb.results.base import Record
from causalnb.results.edges import edge_table
from causalnb.tables.read_edges import read_edges

LABELS = ["=1+1", "<b>x</b> &lt;", 'a "q" \\', "$a$ é", "007", "<r>a</r>", "lone one"]


def graph_of(labels, **options):
    rows = [
        {"source": a, "target": b, "directed": k != 1, "strength": 1 / (k + 3), "evidence": str(a)}
        for k, (a, b) in enumerate(pairwise(labels[:-1]))
    ]
    scores = pd.DataFrame(np.eye(len(labels), dtype=np.float32), labels, labels)
    dropped = [("b", "column", "<i>c</i>", "constant")]
    options = {"method": "aracne", "order": "avg"} | options
    record = Record.of("gene_network", options, 3, 40, dropped, ["<script>x</script>"])
    return cn.CausalGraph(record, edge_table(rows), scores)


GRAPH = graph_of(LABELS)


def assert_same(left, right):
    assert type(left) is type(right)
    if dataclasses.is_dataclass(left):
        assert_same(vars(left), vars(right))
    elif isinstance(left, pd.DataFrame):
        pd.testing.assert_frame_equal(left, right, check_exact=True, check_index_type=True)
    elif isinstance(left, pd.Series):
        pd.testing.assert_series_equal(left, right, check_exact=True)
    elif isinstance(left, dict):
        assert_same(list(left.items()), list(right.items()))
    elif isinstance(left, list | tuple):
        for pair in zip(left, right, strict=True):
            assert_same(*pair)
    else:
        assert repr(left) == repr(right)


def round_trip(result, folder):
    result.save(folder / "r.causalnb")
    return cn.load(folder / "r.causalnb")


def saved(result, folder, ending):
    result.save(folder / f"r{ending}")
    return folder / f"r{ending}"


def analyses():
    """A result of each type, from simulated data."""
    blocks = cn.datasets.cohort(60, groups=3).blocks
    expression, truth = cn.datasets.random_dag(6, 100)
    grid = {"order": ["max", "avg"], "theta": [-0.01, None]}
    return {
        "direction": cn.direction(blocks["host"], blocks["bacteria"], names=("host", "gut")),
        "vote": cn.direction(blocks["host"], blocks["bacteria"], method="drbm", estimator="counts"),
        "blocks": cn.block_graph(blocks, knowledge="environment -> host"),
        "network": cn.gene_network(expression),
        "sweep": cn.sweep(cn.orient, expression, truth, grid=grid, runs=2, truth=truth),
    }


@pytest.fixture(scope="module")
def results():
    return analyses()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "cited"),
    [
        ("direction", "Mooij"),
        ("vote", "Sokolovska"),
        ("blocks", "Spirtes"),
        ("network", "Olsen"),
        ("sweep", "Olsen"),
    ],
)
def test_every_type_of_result_is_saved_whole_and_exported(results, tmp_path, name, cited):
    result = results[name]
    assert_same(round_trip(result, tmp_path), result)
    assert pd.read_csv(saved(result, tmp_path, ".csv")).shape == result.main_table().shape
    book = CalamineWorkbook.from_path(saved(result, tmp_path, ".xlsx"))
    assert (
        book.get_sheet_by_index(0, load_merged_cells=False).height == len(result.main_table()) + 1
    )
    text = Page(saved(result, tmp_path, ".html").read_text("utf-8")).text
    assert result.summary() in text and cited in text and "[@" not in text
    if name == "sweep":
        with pytest.raises(cn.InputError, match="not a graph"):
            result.save(tmp_path / "r.sif")
    else:
        nodes = read_edges(saved(result, tmp_path, ".graphml")).attrs["nodes"]
        assert list(nodes) == (result.nodes if hasattr(result, "nodes") else [result.x, result.y])


@pytest.mark.slow
def test_a_direction_exports_the_arrow_of_its_verdict(results, tmp_path):
    for verdict, expected in {
        "x->y": [["host", "gut", True]],
        "y->x": [["gut", "host", True]],
        "undecided": [["host", "gut", False]],
        "independent": [],
    }.items():
        result = dataclasses.replace(results["direction"], verdict=verdict)
        assert read_edges(saved(result, tmp_path, ".sif")).values.tolist() == expected


def test_awkward_values_come_back_whole(tmp_path):
    table = pd.DataFrame(
        {
            "mixed": [1, "1", None],
            "tuples": [(1, 2), (3,), ()],
            "nullable": pd.array([1, None, 3], "Int64"),
            "text": pd.array(["a", None, "nan"], "string"),
            "levels": pd.Categorical(["b", None, "a"], ["b", "a"], ordered=True),
            "when": pd.to_datetime(["2020-01-02", None, "2021-03-04"]),
            7: [np.inf, np.nan, -0.0],
        },
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)], names=["x", None]),
    )
    options = {
        "knowledge": cn.Knowledge(required=[("a", "b")], roots=["a"]),
        "table": table,
        "series": table["mixed"],
        "nested": {1: [None, float("nan"), 2**70], ("a", 2): {"float": True}},
    }
    graph = graph_of([1, "1", 2.5, "x"], **options)
    assert_same(round_trip(graph, tmp_path), graph)


@given(st.lists(st.text() | st.integers(-99, 99), min_size=2, max_size=6, unique=True))
def test_any_labels_come_back(tmp_path_factory, labels):
    graph = graph_of(labels)
    assert_same(round_trip(graph, tmp_path_factory.mktemp("labels")), graph)


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_a_newer_file_asks_for_an_upgrade(tmp_path):
    def newer(members):
        members["manifest.json"] = json.dumps(json.loads(members["manifest.json"]) | {"version": 9})

    with pytest.raises(cn.InputError, match=r"format version 9.*upgrade"):
        cn.load(rewritten(saved(GRAPH, tmp_path, ".causalnb"), newer))


def test_a_file_can_name_no_code(tmp_path):
    def other_class(members):
        members["manifest.json"] = members["manifest.json"].replace(b'"Record"', b'"Popen"')

    def pickled(members):
        np.save(tmp_path / "a.npy", np.array([{}] * 5), allow_pickle=True)
        members["arrays/0.npy"] = (tmp_path / "a.npy").read_bytes()

    for change in (other_class, pickled):
        with pytest.raises(cn.InputError, match="damaged"):
            cn.load(rewritten(saved(GRAPH, tmp_path, ".causalnb"), change))


def test_truncated_and_foreign_files(tmp_path):
    path = saved(GRAPH, tmp_path, ".causalnb")
    whole = path.read_bytes()
    for size in (0, 10, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:size])
        with pytest.raises(cn.InputError, match="cut short"):
            cn.load(path)
    for ending in (".csv", ".xlsx"):
        with pytest.raises(cn.InputError, match="not a causalnb result"):
            cn.load(saved(GRAPH, tmp_path, ending))


def test_a_changed_byte_is_refused_or_harmless(tmp_path):
    path = saved(GRAPH, tmp_path, ".causalnb")
    whole, refused = path.read_bytes(), 0
    for at in range(0, len(whole), 23):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
        try:
            assert_same(cn.load(path), GRAPH)
        except cn.InputError:
            refused += 1
    assert refused > 20


def test_a_failed_save_leaves_the_old_file_and_nothing_else(tmp_path):
    path = saved(GRAPH, tmp_path, ".causalnb")
    with pytest.raises(cn.InputError, match="cannot be saved"):
        graph_of(LABELS, odd=object()).save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert_same(cn.load(path), GRAPH)


def test_saving_again_keeps_a_private_file_private(tmp_path):
    path = saved(GRAPH, tmp_path, ".csv")
    path.chmod(0o600)
    assert saved(GRAPH, tmp_path, ".csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("name", "cause"), [("r.txt", "names no format"), ("a/r.csv", "no folder")]
)
def test_bad_paths(tmp_path, name, cause):
    with pytest.raises(cn.InputError, match=cause):
        GRAPH.save(tmp_path / name)


@pytest.mark.parametrize("ending", [".csv", ".xlsx", ".graphml", ".sif"])
def test_exported_edges_read_back(tmp_path, ending):
    expected = GRAPH.edges[["source", "target", "directed"]]
    assert read_edges(saved(GRAPH, tmp_path, ending)).values.tolist() == expected.values.tolist()


def test_spreadsheets_get_no_formula(tmp_path):
    table = pd.read_csv(saved(GRAPH, tmp_path, ".csv"), converters={"strength": float})
    assert table["source"][0] == table["evidence"][0] == "'=1+1"
    assert table["strength"].tolist() == GRAPH.edges["strength"].tolist()
    path = saved(GRAPH, tmp_path, ".xlsx")
    with zipfile.ZipFile(path) as archive:
        assert b"<f>" not in archive.read("xl/worksheets/sheet1.xml")
    assert CalamineWorkbook.from_path(path).sheet_names == ["result", "about", "dropped"]


def test_graphml_keeps_lone_nodes_and_gives_an_undecided_link_no_direction(tmp_path):
    graph = nx.read_graphml(saved(GRAPH, tmp_path, ".graphml"))
    assert list(graph) == LABELS
    assert graph.edges[LABELS[0], LABELS[1]]["strength"] == 1 / 3
    assert graph.edges[LABELS[2], LABELS[1]]["interaction"] == "undecided"
    assert "a\ufffdb" in nx.read_graphml(saved(graph_of(["a\1b", "c", "d"]), tmp_path, ".graphml"))


def test_dot_escapes_quotes_backslashes_and_entities(tmp_path):
    text = saved(GRAPH, tmp_path, ".dot").read_text("utf-8")
    assert r'"<b>x</b> &lt;" -> "a \"q\" \\" [dir=none, style=dashed, strength="0.25"];' in text
    assert '[label="<b>x</b> &amp;lt;"]' in text


def test_figures(tmp_path):
    drawing = ElementTree.parse(saved(GRAPH, tmp_path, ".svg"))
    assert set(LABELS) <= {node.text for node in drawing.findall(".//{*}text")}
    assert saved(GRAPH, tmp_path, ".pdf").read_bytes().startswith(b"%PDF")
    width = int.from_bytes(saved(GRAPH, tmp_path, ".png").read_bytes()[16:20])
    assert width == round(GRAPH.plot().get_figwidth() * exports.PRINT_DPI)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_is_one_file_in_which_labels_are_text(tmp_path):
    page = Page(saved(GRAPH, tmp_path, ".html").read_text("utf-8"))
    assert not page.tags & {"script", "b", "i", "r", "link"}
    assert all(label in page.text for label in LABELS[:-1])
    [picture] = page.links
    assert base64.b64decode(picture.removeprefix("data:image/png;base64,"))[1:4] == b"PNG"
    assert re.search(r"Assumptions.*Methods.*ARACNE.*\[1\].*Margolin.*Olsen", page.text, re.S)
