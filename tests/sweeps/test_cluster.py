"""A real cluster of worker processes on loopback."""

import os
import threading

import numpy as np
import psutil
import pytest
from pandas.testing import assert_frame_equal

import causalnb as cn
from causalnb.runtime.scope import Cancelled, changed, check_cancelled, running_on, watched
from causalnb.runtime.tasks import run_tasks
from causalnb.sweeps.plan import Plan
from causalnb.sweeps.sweep import run_sweep

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cluster():
    import dask

    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 100}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 1}),
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
    ):
        yield cluster


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=60)
        yield client


def test_the_data_go_once_and_all_workers_share_the_tasks(client):
    sent = []

    class Counted:
        def __reduce__(self):
            sent.append(1)
            return np.ones, (3,)

    def task(item, data):
        threading.Event().wait(0.05)
        return item * data.sum(), os.getpid()

    with running_on(client=client):
        values, workers = zip(*run_tasks(task, range(60), Counted()), strict=True)
    assert values == tuple(range(0, 180, 3))
    assert len(set(workers) - {os.getpid()}) == 2
    assert 1 <= len(sent) <= 3  # Dask tries pickle before cloudpickle


def test_analyses_equal_the_local_ones(client):
    genes = cn.datasets.random_dag(30, 100, seed=0).expression
    options = {"method": "aracne", "order": "avg", "resamples": 4}
    remote, local = (cn.gene_network(genes, client=c, **options) for c in (client, None))
    assert_frame_equal(remote.edges, local.edges)
    x, y = genes.iloc[:, :3], genes.iloc[:, 3:6]
    assert cn.dcor_test(x, y, client=client) == cn.dcor_test(x, y)
    assert_frame_equal(cn.dcor_matrix(genes, client=client), cn.dcor_matrix(genes))
    assert (
        cn.direction(x, y, method="drbm", client=client).score
        == cn.direction(x, y, method="drbm").score
    )


def test_cancel_stops_tasks_that_are_running(client, tmp_path):
    def task(item, folder):
        (folder / "started").touch()
        try:
            for _ in range(3000):
                check_cancelled()
                threading.Event().wait(0.01)
        except Cancelled:
            (folder / "stopped").touch()
            raise

    class OnceStarted(threading.Event):
        def is_set(self):
            return (tmp_path / "started").exists()

    with running_on(client=client), watched(OnceStarted(), print), pytest.raises(Cancelled):
        run_tasks(task, range(20), tmp_path)
    for _ in range(200):
        if not (tmp_path / "stopped").exists():
            threading.Event().wait(0.05)
    assert (tmp_path / "stopped").exists()
    with running_on(client=client):
        assert run_tasks(abs, [-1, -2]) == [1, 2]


def test_a_sweep_survives_a_killed_worker(client, tmp_path):
    data = cn.datasets.random_dag(30, 150, seed=0)
    grid = {"theta": np.linspace(-0.2, 0, 6), "order": ["rand", "max", "avg"]}
    given = cn.orient, data.expression, data.truth.to_undirected()
    options = {"grid": grid, "runs": 4, "subsample": 100, "truth": data.truth}
    victim, finished = psutil.Process(min(client.run(os.getpid).values())), []

    def on_cell(_):
        finished.append(1)
        if len(finished) == 10:
            victim.kill()

    remote = run_sweep(Plan(*given, **options), on_cell, client=client, checkpoint=tmp_path / "c")
    assert victim.pid not in client.run(os.getpid, on_error="ignore").values()
    for local in (
        cn.sweep(*given, **options),
        cn.sweep(*given, checkpoint=tmp_path / "c", **options),
    ):
        assert_frame_equal(remote.table, local.table, check_exact=True)
        assert_frame_equal(remote.edges, local.edges)


def test_a_cell_that_kills_its_workers_is_recorded(client):
    def cell(size):
        return os._exit(1) if size == 3 else size

    table = cn.sweep(cell, grid={"size": range(8)}, client=client).table
    assert table["error"][3].startswith("KilledWorker")
    assert table["value"].dropna().tolist() == [0, 1, 2, 4, 5, 6, 7]


def test_a_sweep_says_when_there_are_no_workers():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 100}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    heard = []
    with (
        distributed.LocalCluster(n_workers=0, **options) as empty,
        distributed.Client(empty, set_as_default=False) as client,
        changed(listener=lambda news: (heard.append(news), empty.scale(1))),
    ):
        sweep = cn.sweep(lambda k: k, grid={"k": [1, 2]}, client=client)
    assert ["no workers" in heard[0], "has workers" in heard[1], len(heard)] == [True, True, 2]
    assert sweep.table["value"].tolist() == [1, 2]
