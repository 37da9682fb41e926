import pytest
from IPython.core.error import UsageError
from magic_shell import COHORT, causal, new_shell

import causalnb as cn
from causalnb.jupyter.parse import words


@pytest.fixture
def shell():
    return new_shell()


def test_words_keep_expressions_whole():
    line = 'df["a b"], f(x, y=1) theta = -1e-3 grid={"a": [1, 2]} name="#1 $x {y}"  # why'
    assert words(line) == [
        'df["a b"]',
        "f(x, y=1)",
        "theta=-1e-3",
        'grid={"a": [1, 2]}',
        'name="#1 $x {y}"',
    ]


def test_assignment_gives_the_functions_result(shell):
    shell.run_cell(
        "r = %causal direction food nutrients method=drbm bins=4 estimator=counts"
    ).raise_error()
    direct = cn.direction(
        COHORT["food"], COHORT["nutrients"], method="drbm", bins=4, estimator="counts"
    )
    assert (shell.user_ns["r"].score, shell.user_ns["r"].x) == (direct.score, "food")


def test_local_variables_and_files_are_found(shell, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    COHORT["body"].to_csv("scans.csv")
    shell.run_cell(
        "def f(mine):\n    r = %causal direction mine scans.csv\n    return r"
    ).raise_error()
    result = shell.user_ns["f"](COHORT["adipose"])
    assert (result.x, result.y, result.n) == ("mine", "scans", 60)


def test_the_reading_of_tables_can_be_stated(shell):
    direct = cn.direction(food := COHORT["food"].select_dtypes("number"), COHORT["nutrients"])
    shell.user_ns["a"] = food.rename_axis("tag").reset_index()
    shell.user_ns["b"] = COHORT["nutrients"][::-1].rename_axis("tag").reset_index()
    shell.user_ns.update(c=food.T, d=COHORT["nutrients"].T)
    by_tag = causal(shell, "direction a b ids=tag")
    assert by_tag.reading.startswith("Joined on tag: 60 of 60 samples.")
    turned = causal(shell, "direction c d samples=columns")
    assert by_tag.score == turned.score == direct.score
    assert "matched by position" in causal(shell, "direction a b ids=False").reading


def test_blocks_are_named_after_their_expressions(shell):
    shell.user_ns["data"] = COHORT
    graph = causal(shell, 'blocks food data["nutrients"] size=table[["bmi", "waist_cm"]]')
    assert graph.nodes == ["food", "nutrients", "size"]


def test_the_cell_names_blocks_and_states_knowledge(shell):
    cell = """
    diet = table.filter(like="food ")  # a comment -> with an arrow
    size = table[["bmi",
                  "waist_cm"]]
    nutrients
    covariates = table["lean_mass_kg"]
    size -> diet
    tiers: diet < nutrients
    """
    graph = causal(shell, "to=graph", cell)
    assert shell.user_ns["graph"] is graph
    assert "diet" not in shell.user_ns
    assert {("size", "diet"), ("diet", "nutrients")} <= set(graph.to_networkx().edges)
    assert "Adjusted for lean_mass_kg." in graph.notes


def test_a_bare_choice_is_that_word(shell):
    options = causal(shell, "orient expr skeleton order=max theta=-1e-2").options
    assert (options["order"], options["theta"]) == ("max", -0.01)
    assert causal(shell, "network expr method=clr").options["method"] == "clr"


def test_lists_make_a_sweeps_grid(shell):
    sweep = causal(shell, 'sweep orient expr skeleton order=["max", "avg"] theta=[-0.1, 0] runs=2')
    assert (len(sweep.table), sweep.parameters) == (8, ("order", "theta"))


def test_config_sets_defaults_where_they_apply(shell):
    for setting in ("method = 'anm'", "seed = 3", "options = {'components': 2, 'epochs': 2}"):
        shell.run_line_magic("config", f"CausalMagics.{setting}")
    result = causal(shell, "direction food nutrients")
    assert (result.options["method"], result.options["components"], result.seed) == ("anm", 2, 3)
    assert "components" not in causal(shell, "direction food nutrients method=auto").options
    assert causal(shell, "network expr").options["method"] == "auto"


@pytest.mark.parametrize(
    "line, message",
    [
        ("direktion food gut", "did you mean 'direction'"),
        ("direction food gutt", "unknown variable 'gutt'; did you mean 'gut'"),
        ("direction food", "1 table was given"),
        ("direction food food", "given twice"),
        ("direction food gut mthod=drbm", "did you mean 'method'"),
        ("direction food gut binz=5", "did you mean 'bins'"),
        ("direction food gut method=drmb", "did you mean 'drbm'"),
        ("direction food gut bins=5", "would be ignored"),
        ("direction food gut --method drbm", "key=value"),
        ("direction food table['nope']", "KeyError"),
        ("direction food table['bmi'", "brackets"),
        ("direction food 'no such.csv'", "no such.csv"),
        ("network expr thta=1", "did you mean 'theta'"),
        ("sweep expr", "unknown analysis"),
        ("panel block", "did you mean 'blocks'"),
    ],
)
def test_errors_are_one_line(shell, line, message):
    with pytest.raises(UsageError, match=message) as error:
        causal(shell, line)
    assert "\n" not in str(error.value)


def test_the_demo_finds_true_arrows_and_says_it_is_simulated(shell, capsys):
    score = cn.evaluate(causal(shell, "demo"), cn.datasets.cohort().truth)
    assert score["precision"] > 0.8
    assert "simulated" in capsys.readouterr().out
