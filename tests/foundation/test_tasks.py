import _thread
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import causalnb as cn
from causalnb.runtime.scope import Cancelled, check_cancelled, running_on, watched
from causalnb.runtime.stages import StageCache, sharing, stage
from causalnb.runtime.tasks import ordered_tasks, run_tasks


def until_cancelled(item, started):
    started()
    for _ in range(3000):
        check_cancelled()
        threading.Event().wait(0.01)
    pytest.fail("the task was never cancelled")


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_results_keep_their_order_and_progress_is_reported(n_jobs):
    def late_first(item, scale):
        threading.Event().wait(0.03 * (item == 0))
        return item * scale

    reports = []
    with running_on(n_jobs), watched(threading.Event(), lambda *report: reports.append(report)):
        assert run_tasks(late_first, range(20), 2, label="work") == list(range(0, 40, 2))
        assert list(ordered_tasks(late_first, range(20), 1)) == list(range(20))
        assert run_tasks(late_first, [], 1) == []
    assert reports == [("work", done, 20) for done in range(1, 21)]


def test_tasks_run_at_once_but_start_no_more_threads():
    meeting = threading.Barrier(3, timeout=20)

    def task(_):
        meeting.wait()
        return set(run_tasks(lambda _: threading.get_ident(), range(4)))

    with running_on(3):
        found = run_tasks(task, range(3))
    assert [len(each) for each in found] == [1, 1, 1] and len(set.union(*found)) == 3


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_cancel_reaches_running_tasks(n_jobs):
    stop = threading.Event()
    with running_on(n_jobs), watched(stop, print), pytest.raises(Cancelled):
        run_tasks(until_cancelled, range(50), stop.set)


@pytest.fixture
def interruptible():
    """A shell starts background jobs with Interrupt ignored."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


def test_interrupt_leaves_no_thread_behind(interruptible):
    before, once = set(threading.enumerate()), iter([_thread.interrupt_main])
    with running_on(2), pytest.raises(KeyboardInterrupt):
        run_tasks(until_cancelled, range(50), lambda: next(once, int)())
    for thread in set(threading.enumerate()) - before:
        thread.join(10)
        assert not thread.is_alive()
    assert run_tasks(abs, [-1, -2]) == [1, 2]


def test_an_error_stops_the_other_tasks():
    with running_on(2), pytest.raises(ZeroDivisionError):
        run_tasks(lambda item: until_cancelled(item, int) if item != 1 else 1 / 0, range(50))


@pytest.mark.parametrize("bad", [{"n_jobs": n} for n in (0, -2, 1.5, True, "2")] + [{"client": 3}])
def test_bad_places_to_run_are_refused(bad):
    with pytest.raises(cn.InputError, match=next(iter(bad))), running_on(**bad):
        pass


def test_blas_has_one_thread_in_tasks_and_its_own_afterwards():
    import scipy.linalg  # noqa: F401

    def threads(_=None):
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before = threads()
        assert run_tasks(threads, range(3)) == [{1}] * 3
        assert threads() == before


CALLS = []


@stage
def doubled(values, extra=0):
    CALLS.append(extra)
    threading.Event().wait(0.02)
    return {"values": 2 * values + extra}


@pytest.fixture
def calls():
    CALLS.clear()
    return CALLS


def test_a_stage_is_shared_only_inside_sharing_and_by_content(calls):
    values = np.arange(5)
    doubled(values), doubled(values)
    with sharing(StageCache()):
        doubled(values), doubled(values.copy()), doubled(values, 1), doubled(values[::-1])
    assert calls == [0, 0, 0, 1, 0]


def test_threads_wait_for_one_computation(calls):
    cache = StageCache()

    def use(_):
        with sharing(cache):
            return id(doubled(np.arange(5)))

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(use, range(8)))) == len(calls) == 1


def test_pinned_objects_and_results_are_not_hashed_again(calls):
    cache, values = StageCache(), np.arange(5)
    cache.pin(values)
    with sharing(cache):
        inner = doubled(values)["values"]
        doubled(inner)
        values[0] = inner[0] = 99  # only hashing would notice
        doubled(values), doubled(inner)
        assert len(calls) == 2
        cache.pin(values)
        assert doubled(values)["values"][0] == 198


def test_the_oldest_results_go_first_and_none_travel(calls):
    cache, values = StageCache(limit=20_000), np.zeros(1000)
    with sharing(cache):
        for extra in (1, 2, 1, 3, 1, 2):
            doubled(values, extra)
    assert calls == [1, 2, 3, 2] and len(pickle.dumps(cache)) < 200


def test_a_result_larger_than_the_limit_is_still_shared(calls):
    with sharing(StageCache(limit=100)):
        for _ in range(3):
            doubled(np.zeros(10_000)), doubled(np.zeros(5), 1)
    assert calls == [0, 1]
