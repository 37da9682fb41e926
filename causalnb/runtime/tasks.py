"""The one place that runs tasks: in turn, on threads or on a cluster.

Tasks are short and cut the same way whatever the number of workers, so Interrupt is quick and
results do not depend on the machine.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from contextvars import copy_context
from itertools import islice
from typing import Any, TypeVar

from causalnb.runtime.blas import one_blas_thread
from causalnb.runtime.cluster import remote_tasks
from causalnb.runtime.progress import progress
from causalnb.runtime.scope import (
    POLL_SECONDS,
    as_task,
    call,
    changed,
    check_cancelled,
    current,
    on_cluster,
    thread_count,
)

T = TypeVar("T")


def spans(total: int, size: int) -> list[tuple[int, int]]:
    """Cut range(total) into (start, stop) pieces of `size`."""
    return [(start, min(start + size, total)) for start in range(0, total, max(1, size))]


def run_tasks(
    function: Callable[..., T],
    items: Iterable[Any],
    *shared: Any,
    label: str | None = None,
    local: bool = False,
) -> list[T]:
    """``[function(item, *shared) for item in items]``, in parallel. See `stream_tasks`."""
    items = list(items)
    results: list[Any] = [None] * len(items)
    with closing(stream_tasks(function, items, *shared, label=label, local=local)) as finished:
        for position, result in finished:
            results[position] = result
    return results


def ordered_tasks(
    function: Callable[..., T],
    items: Sequence[Any],
    *shared: Any,
    label: str | None = None,
    local: bool = False,
) -> Iterator[T]:
    """The results of `run_tasks` one by one, for sums whose terms would not fit in memory."""
    early: dict[int, T] = {}
    turn = 0
    with closing(stream_tasks(function, items, *shared, label=label, local=local)) as finished:
        for position, result in finished:
            early[position] = result
            while turn in early:
                yield early.pop(turn)
                turn += 1


def stream_tasks(
    function: Callable[..., T],
    items: Sequence[Any],
    *shared: Any,
    label: str | None = None,
    local: bool = False,
    lost: Callable[[Any, Exception], T] | None = None,
) -> Any:
    """Generate (position, ``function(item, *shared)``) as tasks finish.

    `shared` goes to a cluster once. With a `label`, progress shows. Tasks that write into a
    shared array need ``local=True``, which keeps them on threads. Tasks started by a task run
    one after the other. A task that kills every worker it is tried on is an error, or has the
    result ``lost(item, error)``.
    """
    if on_cluster() and not local and len(items):
        finished = remote_tasks(current().client, function, items, shared, lost)
    elif len(items) > 1 and thread_count() > 1:
        finished = _on_threads(function, items, shared)
    else:
        finished = _in_turn(function, items, shared)
    with closing(finished), progress(label, len(items)) as advance:
        for pair in finished:
            advance()
            yield pair


def _in_turn(function: Callable[..., T], items: Sequence[Any], shared: tuple[Any, ...]) -> Any:
    with one_blas_thread():
        for position, item in enumerate(items):
            # A lone task leaves the workers to the tasks that it starts.
            run = as_task if len(items) > 1 else call
            yield position, run(function, item, *shared)


def _on_threads(function: Callable[..., T], items: Sequence[Any], shared: tuple[Any, ...]) -> Any:
    stop = threading.Event()
    with changed(stops=(*current().stops, stop)):
        context = copy_context()
    threads = min(thread_count(), len(items))
    waiting = iter(enumerate(items))
    running: dict[Future[T], int] = {}
    with one_blas_thread(), ThreadPoolExecutor(threads, "causalnb") as pool:
        try:
            while True:
                # A short queue bounds the memory held by results that nobody has taken yet.
                for position, item in islice(waiting, 3 * threads - len(running)):
                    task = pool.submit(context.copy().run, as_task, function, item, *shared)
                    running[task] = position
                if not running:
                    return
                done, _ = wait(running, POLL_SECONDS, FIRST_COMPLETED)
                check_cancelled()
                for task in done:
                    yield running.pop(task), task.result()
        finally:
            stop.set()
