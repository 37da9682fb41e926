"""Where the work in hand runs, and whether it is still wanted.

A public function says where its work runs (`running_on`), and the stages below it call
`run_tasks` without passing that along.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache
from numbers import Integral
from typing import Any, TypeVar

from causalnb.errors import InputError, brief_interrupt, import_extra

T = TypeVar("T")
Report = Callable[[str, int, int], None]

POLL_SECONDS = 0.1


class Cancelled(BaseException):
    """The work was cancelled. Like KeyboardInterrupt, it passes through ``except Exception``."""


@dataclass(frozen=True)
class Scope:
    """Threads or a client, what stops the work, and who hears of its progress."""

    n_jobs: int | None = None
    client: Any = None
    stops: tuple[threading.Event, ...] = ()
    report: Report | None = None
    listener: Callable[[str], None] | None = None
    in_task: bool = False


_SCOPE: ContextVar[Scope] = ContextVar("scope", default=Scope())  # noqa: B039


def current() -> Scope:
    """The scope of this thread's work."""
    return _SCOPE.get()


@contextmanager
def changed(**changes: Any) -> Iterator[None]:
    """Run what is inside in a scope with these changes."""
    token = _SCOPE.set(replace(current(), **changes))
    try:
        yield
    finally:
        _SCOPE.reset(token)


@contextmanager
def running_on(n_jobs: int | None = None, client: Any = None) -> Iterator[None]:
    """Run the tasks started inside on `n_jobs` threads (None or -1: all cores) or on `client`."""
    whole = isinstance(n_jobs, Integral) and not isinstance(n_jobs, bool)
    if n_jobs is not None and not (whole and (n_jobs == -1 or n_jobs > 0)):
        raise InputError(f"n_jobs must be a positive whole number or -1, not {n_jobs!r}")
    if client is not None and not isinstance(client, import_extra("distributed", "dask").Client):
        raise InputError(f"client must be a dask.distributed.Client, not {type(client).__name__}")
    outer = current()
    with changed(n_jobs=n_jobs or outer.n_jobs, client=client or outer.client), brief_interrupt():
        yield


@contextmanager
def watched(stop: threading.Event, report: Report) -> Iterator[None]:
    """Cancel the work inside once `stop` is set, and call ``report(label, done, total)``."""
    with changed(stops=(*current().stops, stop), report=report):
        yield


def check_cancelled() -> None:
    """Raise Cancelled if the work was cancelled. Long loops call this between kernel calls."""
    if any(stop.is_set() for stop in current().stops):
        raise Cancelled


def thread_count() -> int:
    """How many threads `run_tasks` would use here."""
    scope = current()
    if scope.in_task:
        return 1
    return _cores() if scope.n_jobs in (None, -1) else int(scope.n_jobs or 1)


def on_cluster() -> bool:
    """Whether `run_tasks` would send its tasks to a cluster here."""
    scope = current()
    return scope.client is not None and not scope.in_task


def call(function: Callable[..., T], *arguments: Any) -> T:
    """Call `function`, unless the work was cancelled."""
    check_cancelled()
    return function(*arguments)


def as_task(function: Callable[..., T], *arguments: Any) -> T:
    """Call `function` so that the tasks it starts run one after the other."""
    with changed(in_task=True):
        return call(function, *arguments)


@cache
def _cores() -> int:
    from joblib import cpu_count  # knows about affinity and container quotas

    return int(cpu_count())
