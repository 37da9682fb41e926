import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist

import causalnb as cn
from causalnb.kernels import simd
from causalnb.measures import covariance, distance, distance_matrix, permutation


@pytest.fixture(
    autouse=True,
    params=[0, covariance._WORTH_COMPILING],
    ids=["kernels", "as shipped"],
    scope="module",
)
def _either_way(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(covariance, "_WORTH_COMPILING", request.param)
        yield


def naive(x, y, unbiased=False):
    def centre(values):
        a, n = cdist(*[np.reshape(values, (len(values), -1))] * 2), len(values)
        if not unbiased:
            return a - a.mean(0) - a.mean(1)[:, None] + a.mean()
        a = a - (a.sum(0) + a.sum(1)[:, None]) / (n - 2) + a.sum() / (n - 1) / (n - 2)
        np.fill_diagonal(a, 0)
        return a

    a, b = centre(x), centre(y)
    scale = np.sqrt((a * a).sum() * (b * b).sum())
    ratio = (a * b).sum() / scale if scale > 1e-12 else 0.0
    return ratio if unbiased else np.sqrt(max(ratio, 0))


def pair(n, p=1, q=1, seed=0, strength=1.0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(n, p))
    return x, strength * x[:, :1] ** 2 + random.normal(size=(n, q))


def test_groups_match_energy(oracle):
    data = oracle("input").to_numpy()
    for row in oracle("energy_groups").itertuples():
        x, y, z = (data[:, list(map(int, str(g).split()))] for g in (row.x, row.y, row.z))
        assert cn.dcor(x, y) == pytest.approx(row.dcor, abs=1e-12)
        assert cn.dcor(x, y, bias_corrected=True) == pytest.approx(row.bcdcor, abs=1e-12)
        assert cn.partial_dcor(x, y, z) == pytest.approx(row.pdcor, abs=1e-12)


@pytest.mark.parametrize("patch", [{}, {"_TILE": 5}, {"_MOST_ROWS_FOR_PRODUCT": 0}])
@pytest.mark.parametrize("name", ["dcor", "bcdcor"])
def test_matrix_matches_energy(oracle, monkeypatch, name, patch):
    for setting, value in patch.items():
        monkeypatch.setattr(distance_matrix, setting, value)
    found = cn.dcor_matrix(oracle("input"), bias_corrected=name == "bcdcor")
    np.testing.assert_allclose(found, oracle(f"energy_{name}_matrix"), atol=1e-12, rtol=0)
    assert found.equals(found.T) and list(found) == list(oracle("input"))


@given(st.integers(4, 70), st.integers(1, 3), st.integers(1, 3), st.booleans(), st.booleans())
def test_kernels_match_the_definition(n, p, q, tied, unbiased):
    x, y = (v.round() if tied else v for v in pair(n, p, q, seed=n))
    assert cn.dcor(x, y, bias_corrected=unbiased) == pytest.approx(naive(x, y, unbiased), abs=1e-10)


@pytest.mark.parametrize("p", [1, 3])
def test_many_tasks_and_any_thread_count_give_one_answer(monkeypatch, p):
    for name, value in {"_WORK_PER_TASK": 1e5, "_ROWS_PER_CALL": 50, "_WORTH_THREADS": 0}.items():
        monkeypatch.setattr(covariance, name, value)
    x, y = pair(333, p)
    assert cn.dcor(x, y, n_jobs=1) == cn.dcor(x, y, n_jobs=3) == pytest.approx(naive(x, y))


@pytest.mark.parametrize("p", [1, 2])
@pytest.mark.parametrize("change", [lambda v: v + 10**9, lambda v: v * 1e300, lambda v: v * 1e-300])
def test_offsets_and_extreme_scales_change_nothing(p, change):
    x, y = ((10 * v).astype(np.int64) for v in pair(200, p))
    assert cn.dcor(change(x), change(y)) == pytest.approx(naive(x, y), abs=1e-12)
    assert cn.dcor_matrix(np.c_[change(x), y]).iloc[0, -1] == pytest.approx(naive(x[:, 0], y))


@pytest.mark.parametrize("width", [2, 9, 50])
@pytest.mark.parametrize("unbiased", [False, True])
@pytest.mark.parametrize("jitter", [0, 1e-12, 1e-9, 1e-6, 1e-3, 1])
def test_rows_that_coincide_or_nearly_so_keep_their_digits(width, unbiased, jitter):
    random = np.random.default_rng(width)
    x, y = (v[random.integers(40, size=301)] for v in pair(40, width, width))
    x, y = (v + jitter * random.normal(size=v.shape) for v in (x, y + x))
    assert cn.dcor(x, y, bias_corrected=unbiased) == pytest.approx(naive(x, y, unbiased), abs=1e-13)


def test_roots_by_products_are_roots():
    @numba.njit
    def roots(values):
        for at in range(0, values.size, 8):
            simd.store(values, at, simd.root_by_products(simd.load(values, at)))

    squares = np.r_[0, 2 ** np.random.default_rng(0).uniform(-1000, 100, 79_999)]
    roots(found := squares.copy())
    np.testing.assert_allclose(found, np.sqrt(squares), rtol=1e-15, atol=0)


def test_a_far_outlier_costs_the_corrected_form_no_digits():
    x, y = pair(100)
    near, far = x.copy(), x.copy()
    near[0], far[0] = 10, 1e12
    assert cn.dcor(far, y, bias_corrected=True) == pytest.approx(naive(near, y, True), abs=1e-12)


def test_constant_and_exactly_independent_columns_give_zero():
    x, y = np.indices((7, 9)).reshape(2, -1) * 0.1
    flat = np.full(63, 0.1)
    assert cn.dcor(x, y) == cn.dcor(x, flat) == cn.dcor(np.c_[x, y], flat) == 0
    assert cn.dcor_test(x, flat).p_value == cn.dcor_test(x, y).p_value == 1
    assert cn.partial_dcor(x, x**2, flat) == pytest.approx(cn.dcor(x, x**2, bias_corrected=True))
    assert cn.dcor_matrix(np.c_[x, flat, x]).round(12).to_numpy().tolist() == [
        [1, 0, 1],
        [0, 0, 0],
        [1, 0, 1],
    ]


@given(st.integers(0, 1000), st.sampled_from([1, 3]), st.booleans())
def test_the_p_value_ignores_row_order_argument_order_and_threads(seed, p, tied):
    x, y = (v.round() if tied else v for v in pair(40, p, seed=seed, strength=0.2))
    rows = np.random.default_rng(seed).permutation(40)
    first = cn.dcor_test(x, y, 299, n_jobs=1)
    other = cn.dcor_test(y[rows], x[rows, ::-1], 299, n_jobs=2)
    assert other.p_value == first.pvalue and other.statistic == pytest.approx(first.statistic)


def test_the_three_ways_to_shuffle_agree(monkeypatch):
    x, y = pair(43, strength=0.2)
    monkeypatch.setattr(permutation, "canonical_rows", lambda x, y: np.arange(43))
    by_sorting = cn.dcor_test(x, y, 199).p_value
    padded = np.c_[x, 0 * x]
    by_matrices = cn.dcor_test(padded, y, 199).p_value
    monkeypatch.setattr(permutation, "_MOST_ROWS_FOR_MATRICES", 0)
    assert 0.02 < by_sorting == by_matrices == cn.dcor_test(padded, y, 199).p_value < 1


@pytest.mark.parametrize("zeros", [0, 0.9])
def test_the_test_holds_its_level_and_has_power(zeros):
    random = np.random.default_rng(1)
    draws = random.lognormal(size=(200, 2, 60)) * (random.random((200, 2, 60)) >= zeros)
    rejected = np.mean([cn.dcor_test(x, y, 99).p_value <= 0.1 for x, y in draws])
    assert 0.03 <= rejected <= 0.16
    assert cn.dcor_test(*pair(100, 2)).p_value < 0.01


def test_rows_are_joined_on_their_ids():
    ids = [f"s{i}" for i in range(30)]
    x, y = (pd.DataFrame(v, ids) for v in pair(30, 2))
    assert cn.dcor(x, y[::-1]) == pytest.approx(naive(x, y))
    with_id = [t.rename_axis("sample_id").reset_index() for t in (x, y[::-1])]
    assert cn.dcor(*with_id) == pytest.approx(naive(x, y))
    with pytest.raises(cn.InputError, match=r"not in every table: 's0'"):
        cn.dcor(x, y[1:])
    with pytest.raises(cn.InputError, match="repeated"):
        cn.dcor(x, y.rename(index={"s1": "s0"}))
    with pytest.raises(cn.InputError, match=r"pass y\.T"):
        cn.dcor(x, y.T)


def test_sparse_boolean_and_nullable_input_give_the_same():
    x, y = pair(50, 3)
    on = x > 0
    for form in (sparse.csr_array(on), on, pd.DataFrame(on).astype("Int64")):
        assert cn.dcor(form, y) == pytest.approx(naive(on * 1.0, y))


@pytest.mark.parametrize("cell", [np.nan, np.inf, "oops"])
@pytest.mark.parametrize(
    "call",
    [cn.dcor, cn.dcor_test, lambda a, b: cn.dcor_matrix(a), lambda a, b: cn.partial_dcor(b, b, a)],
)
def test_a_bad_cell_is_named(call, cell):
    table = pd.DataFrame({"dose": [1, 2, cell, 4, 5]})
    with pytest.raises(cn.InputError, match=r"'dose'.*'2'"):
        call(table, np.arange(5))


def test_refusals(monkeypatch):
    x, y = pair(20, 2)
    monkeypatch.setattr(distance, "MOST_VECTOR_ROWS", 10)
    for call, words in [
        (lambda: cn.dcor(x[:3], y[:3], bias_corrected=True), "at least 4"),
        (lambda: cn.dcor(x[:9], y[:8]), "9 rows"),
        (lambda: cn.dcor_test(y, y, permutations=0), "permutations"),
        (lambda: cn.dcor(y, y, n_jobs=0), "n_jobs"),
        (lambda: cn.dcor(x, y), "random sample"),
        (lambda: cn.dcor_matrix(np.zeros((4, 30_001))), "the most is 30,000"),
    ]:
        with pytest.raises(cn.InputError, match=words):
            call()


def test_no_square_matrix_is_built():
    x, y = pair(12_000, 2)
    cn.dcor(x[:50], y[:50])
    tracemalloc.start()
    cn.dcor(x, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6


def test_threads_at_once_leave_the_data_alone():
    x, y = pair(300, 2)
    before = x.copy()
    with ThreadPoolExecutor(4) as pool:
        found = set(pool.map(lambda _: cn.dcor_test(x, y, 99), range(8)))
    assert len(found) == 1 and np.array_equal(x, before)
