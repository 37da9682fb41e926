"""Tasks on a Dask cluster."""

import sys
import threading
from collections.abc import Callable, Sequence
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any, TypeVar
from uuid import uuid4

from causalnb.errors import import_extra
from causalnb.runtime.blas import one_blas_thread
from causalnb.runtime.progress import announce
from causalnb.runtime.scope import POLL_SECONDS, Cancelled, as_task, changed, check_cancelled

T = TypeVar("T")
_LARGE_GRAPH = "distributed.admin.large-graph-warning-threshold"
_ASK_SECONDS = 0.25  # between a task's questions to the scheduler
_ROLL_CALL_SECONDS = 2.0  # without a finished task, after which the workers are counted


class _Parcel:
    """Hides arguments from Dask, which would search them for keys and tasks."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _unwrap(parcel: _Parcel) -> _Parcel:
    return parcel


class _Withdrawn(threading.Event):
    """Set once the client clears its flag on the scheduler: Dask cannot stop a running task."""

    def __init__(self, flag: str) -> None:
        super().__init__()
        self._name, self._asked = flag, monotonic()

    def is_set(self) -> bool:
        if monotonic() - self._asked > _ASK_SECONDS:
            if not import_extra("distributed", "dask").Event(self._name).is_set():
                self.set()
            self._asked = monotonic()
        return super().is_set()


class _RollCall:
    """Says when a cluster has no workers: Dask would wait for one in silence."""

    def __init__(self, client: Any) -> None:
        self._client, self._absent, self._asked = client, False, monotonic()

    def take(self) -> None:
        if monotonic() - self._asked > _ROLL_CALL_SECONDS:
            self.found(bool(self._client.nthreads()))

    def found(self, any_worker: bool) -> None:
        if self._absent and any_worker:
            announce("The cluster has workers now, and the work goes on.")
        elif not (self._absent or any_worker):
            announce(
                "The cluster has no workers: its jobs are still in the queue, or have ended. "
                "The work waits until one starts, or until you stop it."
            )
        self._absent, self._asked = not any_worker, monotonic()


def _remote_task(item: _Parcel, common: _Parcel) -> Any:
    function, shared, flag = common.content
    try:
        with one_blas_thread(), changed(stops=(_Withdrawn(flag),)):
            return _Parcel(as_task(function, item.content, *shared))
    except Cancelled:
        return None  # nobody waits for it, and a BaseException would end the worker


def remote_tasks(
    client: Any,
    function: Callable[..., T],
    items: Sequence[Any],
    shared: tuple[Any, ...],
    lost: Callable[[Any, Exception], T] | None,
) -> Any:
    """Generate (position, result) as tasks finish; see `stream_tasks`."""
    wanted = import_extra("distributed", "dask").Event(flag := f"causalnb-{uuid4().hex}", client)
    # Scattered data dies with its worker; the scheduler can run a task again.
    with import_extra("dask", "dask").config.set({_LARGE_GRAPH: sys.maxsize}):
        common = client.submit(_unwrap, _Parcel((function, shared, flag)), pure=False)
    killed: dict[int, Exception] = {}
    try:
        wanted.set()
        yield from _gather(client, common, dict(enumerate(items)), killed)
        # Tasks that only stood in line on a dying worker get the blame too: try each alone.
        for position in list(killed) if len(killed) > 1 else ():
            del killed[position]
            yield from _gather(client, common, {position: items[position]}, killed)
        for position, error in killed.items():
            if lost is None:
                raise error
            yield position, lost(items[position], error)
    finally:
        wanted.clear()
        client.cancel(common)


def _gather(client: Any, common: Any, items: dict[int, Any], killed: dict[int, Exception]) -> Any:
    distributed = import_extra("distributed", "dask")
    parcels = [_Parcel(item) for item in items.values()]
    running = dict(
        zip(client.map(_remote_task, parcels, common=common, pure=False), items, strict=True)
    )
    completed: SimpleQueue[Any] = SimpleQueue()
    workers = _RollCall(client)
    for task in running:
        task.add_done_callback(completed.put)
    try:
        while running:
            check_cancelled()
            try:
                position = running.pop(task := completed.get(timeout=POLL_SECONDS))
            except Empty:
                workers.take()
                continue
            try:
                result = task.result().content
            except distributed.KilledWorker as error:
                killed[position] = error
            else:
                workers.found(True)
                yield position, result
    finally:
        client.cancel(list(running))
