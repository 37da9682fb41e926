import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from causalnb import InputError, Knowledge
from causalnb.statistics.transform import transform
from causalnb.tables.encode import encode
from causalnb.tables.knowledge import constraints
from causalnb.tables.order import canonical_rows
from causalnb.tables.study import prepare

IDS = [f"s{k:02}" for k in range(20)]
A = pd.DataFrame({"a": np.arange(20.0)}, IDS)
B = pd.DataFrame({"b": np.arange(20.0) ** 2}, IDS)


def column(table, name):
    return table.rename_axis(name).reset_index()


def numbered(table):
    return table.set_axis(pd.RangeIndex(100, 120, name="nr"))


@pytest.mark.parametrize(
    "a, b",
    [
        (A, B[::-1]),
        (A, B[::-1].T),
        (column(A, "Sample"), column(B[::-1], "Sample")),
        (A, column(B[::-1], "tube")),
        (column(A, "sample"), column(B[::-1], "SampleID")),
        (column(A, "id").iloc[np.roll(np.arange(20), 3)], column(B[::-1], "id")),
        (column(numbered(A), "patient_id"), column(numbered(B)[::-1], "patient_id")),
        (column(numbered(A), "tube"), column(numbered(B)[::-1], "tube")),
        (numbered(A), numbered(B)[::-1].rename(index=str)),
        (numbered(A), numbered(B)[::-1].rename(index=float)),
        (A[::-1], B[::-1].to_numpy()),
    ],
)
def test_rows_meet_their_own_sample(a, b):
    blocks = prepare({"a": a, "b": b}).blocks
    assert blocks["a"].values.shape == (20, 1)
    assert np.array_equal(blocks["a"].values ** 2, blocks["b"].values)


def test_dates_and_counts_that_overlap_are_no_ids():
    days = pd.date_range("2020-01-01", periods=23)
    first = pd.DataFrame({"before": days[:20], "reads": 2 * np.arange(20)})
    second = pd.DataFrame({"after": days[3:], "reads": 3 * np.arange(20)})
    study = prepare({"a": first, "b": second})
    assert (len(study.samples), list(study.blocks["b"].columns)) == (20, ["reads"])


def test_a_word_in_most_rows_is_still_a_stray_word():
    with pytest.raises(InputError, match="'<LOD' in row"):
        encode(A.astype(object).mask(A < 14, "<LOD"), "a")


def test_lost_samples_are_listed():
    study = prepare({"a": A[:-1], "b": B[1:]})
    assert {(each.block, each.label) for each in study.dropped} == {("a", "s00"), ("b", "s19")}


@pytest.mark.parametrize(
    "a, b, message",
    [
        (A, B.rename({"s01": "s00"}), "b: sample IDs are repeated in its index: 's00'"),
        (column(A, "id"), column(B.rename({"s01": "s00"}), "id"), "repeated in column 'id'"),
        (A.T, B.T, 'pass samples="columns"'),
        (A.to_numpy(), B.to_numpy()[1:], "has 20 rows and no sample IDs"),
        (column(A, "id"), column(B.rename(str.upper), "id"), "shares no sample"),
        (
            A.reset_index(drop=True),
            B.reset_index(drop=True).sample(frac=1, random_state=0),
            "order",
        ),
        (A, None, "must be a DataFrame"),
        (A, B * 0, "b has no usable column"),
    ],
)
def test_tables_that_cannot_be_joined(a, b, message):
    with pytest.raises(InputError, match=message):
        prepare({"a": a, "b": b})


def test_columns_are_encoded_by_type():
    k = np.arange(30)
    table = pd.DataFrame(
        {
            "dose": pd.Categorical.from_codes(k % 3, ["low", "mid", "high"], ordered=True),
            "flag": pd.array([None, *(k[1:] % 5 == 0)], dtype="boolean"),
            "count": pd.array([None, *k[1:] ** 2], dtype="Int64"),
            "typed": [" 1.5", "NA", *map(str, k[2:])],
            "site": np.array(list("abcd"))[k % 4],
            "sample_id": k + 1000,
            "visit": pd.date_range("2020-01-01", periods=30),
            "day": np.repeat(["2020-01-01", "2020-02-01", "2020-03-01"], 10),
            "remark": [f"said {each}" for each in k],
            "nothing": np.nan,
            "same": 1,
            "typed_again": [-3.0, np.nan, *(-2.0 * k[2:])],
        }
    )
    block = encode(table, "t")
    values = dict(zip(block.columns, block.values.T, strict=True))
    assert list(values) == ["count", "dose", "flag", *(f"site={c}" for c in "abcd"), "typed"]
    assert np.array_equal(values["dose"], k % 3)
    assert np.array_equal(values["typed"][:3], [1.5, np.nan, 2], equal_nan=True)
    assert {entry.label: entry.reason for entry in block.dropped} == {
        "sample_id": "an identifier or free text",
        "remark": "an identifier or free text",
        "visit": "a date",
        "day": "a date",
        "nothing": "empty",
        "same": "constant",
        "typed_again": "a duplicate of typed",
    }


@pytest.mark.parametrize(
    "cell, message", [("<0.1", "has '<0.1' in row 's03'"), (np.inf, "infinite")]
)
def test_a_bad_cell_is_named(cell, message):
    table = A.astype(object)
    table.loc["s03", "a"] = cell
    with pytest.raises(InputError, match=f"diet: column 'a'.*{message}"):
        encode(table, "diet")


def test_a_covariate_is_never_dropped_quietly():
    days = pd.Series(np.repeat(["2020-01-01", "2020-02-01"], 10), IDS, name="run")
    with pytest.raises(InputError, match="'run' is a date"):
        prepare({"a": A, "b": B}, covariates=days)


@given(st.integers(0, 10**6), st.booleans())
def test_row_order_follows_content_alone(seed, discrete):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(2, 40, 3))
    if discrete:
        x, y = (x > 0.3) * 1.0, np.round(y)
    rows = rng.permutation(40)
    moved = canonical_rows(y[rows, ::-1] * [3, -1, 1e-3] + 5, x[rows])
    both = np.hstack([x, y])
    assert np.array_equal(both[canonical_rows(x, y)], both[rows[moved]])


def test_abundances_become_log_ratios_without_their_rare_taxa():
    rng = np.random.default_rng(0)
    counts = rng.poisson(np.exp(rng.normal(0, 1.5, (60, 12)))).astype(float)
    counts[2:, 11], counts[0, 11] = 0, 4
    done = transform(encode(pd.DataFrame(counts, columns=list("abcdefghijkl")), "gut"))
    logs = np.log(np.maximum(counts[:, :11], 0.5))
    assert np.allclose(done.values, logs - logs.mean(axis=1, keepdims=True))
    assert [entry.label for entry in done.raw.dropped] == ["l"]


def test_each_kind_of_block_gets_its_transform():
    rng = np.random.default_rng(0)
    shares = rng.dirichlet([5, 8, 6, 9], 200)
    kinds = [
        shares,
        shares * [1, 100, 1, 1],
        rng.lognormal(size=(200, 4)),
        1e9 + rng.random((200, 4)),
    ]
    notes = ["".join(map(str, transform(encode(pd.DataFrame(each), "b")).steps)) for each in kinds]
    assert ["log-ratios" in note for note in notes] == [True, True, False, False]
    assert notes[2:] == ["b: 4 skewed columns log-transformed.", ""]


def test_every_spelling_of_knowledge_means_the_same():
    spelled = [
        "a -> b; c -/> a; roots: d",
        {"required": [("a", "b")], "forbidden": [["c", "a"]], "roots": "d"},
    ]
    for each in [*spelled, Knowledge([("a", "b")], [("c", "a")], roots=["d"])]:
        rules = constraints(each, list("abcd"))
        assert rules.required == {(0, 1)}
        assert rules.forbids([2, 0, 0], [0, 3, 2]).tolist() == [True, True, False]


@pytest.mark.parametrize(
    "text, message",
    [
        ("diet -> gut; diet -/> gut", "forbidden too"),
        ("diet -> gut; roots: gut", "gut is a root"),
        ("diet -> gut; tiers: gut < diet", "earlier tier"),
        ("tiers: gut < diet, gut", "two tiers"),
        ("deit -> gut", "did you mean 'diet'"),
        ("diet causes gut", "cannot read"),
    ],
)
def test_wrong_knowledge_is_named(text, message):
    with pytest.raises(InputError, match=message):
        constraints(text, ["diet", "gut"])
