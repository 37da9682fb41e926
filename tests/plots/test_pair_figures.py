import warnings
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import causalnb as cn
from causalnb.output.export import figure_bytes
from causalnb.plots.direction import pair_title
from causalnb.plots.labels import last_rank, wrapped
from causalnb.plots.style import NO_FONT, new_figure, png

RANDOM = np.random.default_rng(0)
NOISE = RANDOM.normal(size=(90, 3))


def words_in(figure):
    png(figure)
    return [text.get_text() for text in figure.findobj(Text) if text.get_visible()]


def test_the_title_is_the_graphs_edge_and_the_cause_lies_along_the_bottom():
    a = pd.DataFrame({"fat": NOISE[:, 0]})
    b = pd.DataFrame({"sugar": NOISE[:, 0] + NOISE[:, 1]})
    graph = cn.block_graph({"adipose": a, "glucose": b}, knowledge="glucose -> adipose")
    [edge], pair = graph.edges.itertuples(), graph.pair("adipose", "glucose")
    figure = pair.plot(edge=edge)
    assert figure.get_suptitle() == "glucose  →  adipose"
    assert "design that you stated" in figure.axes[0].get_title()
    assert "leaves the direction open" in figure.axes[0].get_title()
    assert figure.axes[0].get_xlabel() == "glucose: sugar"
    assert sorted(figure.axes[0].collections[0].get_offsets()[:, 0]) == sorted(b["sugar"])
    assert not set(pair.evidence["measure"]) & set(words_in(figure))
    assert set(pair.evidence["measure"]) <= set(words_in(pair.plot("evidence")))


def test_the_title_says_when_the_pair_opposes_the_edge():
    pair = SimpleNamespace(cause="a", effect="b", arrows=lambda: [("a", "b", True)])
    edge = SimpleNamespace(source="b", target="a", directed=True, ground="design")
    assert pair_title(pair, edge)[3].endswith("the pair points the other way.")


@pytest.mark.parametrize(
    "levels",
    [
        ["chow", "fat"],
        ["chow", "fat", "fish = oil"],
        [False, True],
        [10, 250],
        pd.Categorical(["low", "mid", "high"], ["low", "mid", "high"], ordered=True),
    ],
)
@pytest.mark.parametrize("covariates", [None, NOISE[:, 2:]])
def test_categories_are_named_groups(levels, covariates):
    codes = np.arange(90) % len(levels)
    diet = pd.DataFrame({"diet": pd.Series(levels).iloc[codes].array})
    weight = pd.DataFrame({"weight": 8 * codes + NOISE[:, 0]})
    result = cn.direction(diet, weight, covariates=covariates)
    medians = result.points.groupby("x", observed=True)["y"].median().sort_values()
    names = list(map(str, levels))
    assert list(medians.index) == names
    assert set(names) <= set(words_in(result.plot()))


@pytest.mark.parametrize(
    ("label", "short"),
    [
        ("d__Bacteria;p__Firmicutes;g__Blautia_A", "Blautia_A"),
        ("k__Bacteria|g__Prevotella|s__Prevotella_copri", "Prevotella_copri"),
        ("k__Bacteria; g__Prevotella; s__copri", "Prevotella copri"),
        ("k__Bacteria; f__Lachnospiraceae; g__; s__", "Lachnospiraceae (unclassified)"),
        ("D_0__Bacteria;D_4__Ruminococcaceae;D_5__uncultured", "Ruminococcaceae uncultured"),
        ("Bacteria.Firmicutes.Clostridia.Roseburia", "Roseburia"),
        ("Bacteria;Firmicutes;Dorea;", "Dorea"),
        *((same, same) for same in ["C16.1n.7", "TP53|7157", "a;b", "Bacteria", "x__1"]),
    ],
)
def test_taxa_are_shortened_to_their_last_rank(label, short):
    assert last_rank(label) == short


def test_long_names_break_between_words_and_keep_their_ends():
    assert wrapped("faecal_metabolites", 12) == "faecal_\nmetabolites"
    assert wrapped("2-Hydroxybutyrate", 12) == "2-Hydroxy\nbutyrate"
    assert wrapped("a" * 30 + "1", 11, 1) == "aaaaa…aaaa1"


def lettered(text):
    figure, axes = new_figure(5, 2)
    axes.set_xticks([0], [text])
    return figure


def test_letters_that_the_main_font_lacks_come_from_another():
    figure = lettered("⌖")  # in matplotlib's STIX, and not in its DejaVu Sans
    with warnings.catch_warnings(action="error"):
        assert NO_FONT not in words_in(figure)


def test_letters_that_no_font_has_get_one_line_and_no_warning():
    figure = lettered(unassigned := "\U000e0fff")
    with warnings.catch_warnings(action="error"):
        assert words_in(figure).count(NO_FONT) == 1
        assert figure_bytes(figure, ".pdf").startswith(b"%PDF")
        drawing = ElementTree.fromstring(figure_bytes(figure, ".svg"))
    kept = {text.text for text in drawing.findall(".//{*}text")}
    assert unassigned in kept and NO_FONT not in kept
