"""Pure stages of an analysis, which a sweep or a panel computes once and shares."""

import hashlib
import pickle
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import is_dataclass
from functools import wraps
from io import BytesIO
from typing import Any, ParamSpec, TypeVar
from weakref import WeakValueDictionary

from causalnb.runtime.scope import POLL_SECONDS, check_cancelled

P = ParamSpec("P")
T = TypeVar("T")


_PLAIN = (str, bytes, int, float, type(None))
_MOST_MEMBERS = 64  # of a container whose members are each known by identity


class _Pickler(pickle.Pickler):
    """Writes a known object as its digest."""

    known: Mapping[int, tuple[Any, bytes]]

    def persistent_id(self, value: Any) -> bytes | None:
        entry = self.known.get(id(value))
        return None if entry is None else entry[1]


def _parts(value: Any, known: Mapping[int, tuple[Any, bytes]] | None) -> list[memoryview]:
    """The bytes of `value`, with its arrays left in place."""
    buffers: list[pickle.PickleBuffer] = []
    head = BytesIO()
    if known:
        pickler = _Pickler(head, protocol=5, buffer_callback=buffers.append)
        pickler.known = known
        pickler.dump(value)
    else:
        pickle.dump(value, head, protocol=5, buffer_callback=buffers.append)
    return [memoryview(head.getvalue()), *(buffer.raw() for buffer in buffers)]


def fingerprint(value: Any, known: Mapping[int, tuple[Any, bytes]] | None = None) -> bytes:
    """A digest of arrays and plain values. Equal digests mean equal content, within a process."""
    digest = hashlib.sha256()
    for part in _parts(value, known):
        digest.update(part)
    return digest.digest()


def _members(value: Any, depth: int = 3) -> Iterator[Any]:
    """`value` and what a caller can unpack from it, less what is quick to hash anyway."""
    if isinstance(value, _PLAIN) or (isinstance(value, tuple) and not value):
        return
    yield value
    inner = vars(value) if is_dataclass(value) and hasattr(value, "__dict__") else value
    if depth and isinstance(inner, tuple | list | dict) and len(inner) <= _MOST_MEMBERS:
        for member in inner.values() if isinstance(inner, dict) else inner:
            yield from _members(member, depth - 1)


class StageCache:
    """Results of stages by their arguments.

    The least recently used go beyond `limit` bytes, or 2.5 times the largest result if more.
    Its own results and pinned objects are known by identity, so passing them on costs no hashing.
    """

    def __init__(self, limit: float = 500e6) -> None:
        self._limit = limit
        self._lock = threading.Lock()
        self._kept: OrderedDict[bytes, tuple[Any, int, list[int]]] = OrderedDict()
        self._size = 0
        self._turns: WeakValueDictionary[bytes, Any] = WeakValueDictionary()
        self._known: dict[int, tuple[Any, bytes]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return StageCache, (self._limit,)  # another process starts its own

    def pin(self, value: Any) -> None:
        """Hash `value` now, and never again. It must not change until it is pinned anew."""
        if not isinstance(value, _PLAIN):
            self._known[id(value)] = value, fingerprint(value)

    def unpin(self, value: Any) -> None:
        """Let go of a pinned object."""
        self._known.pop(id(value), None)

    def key(self, arguments: Any) -> bytes:
        """The fingerprint of a stage's arguments."""
        return fingerprint(arguments, self._known)

    def get(self, key: bytes, compute: Callable[[], T]) -> T:
        """The kept result, or a new one. Threads that want the same result wait for one of them."""
        with self._lock:
            turn = self._turns.setdefault(key, threading.Semaphore())
        while not turn.acquire(timeout=POLL_SECONDS):
            check_cancelled()
        try:
            with self._lock:
                if key in self._kept:
                    self._kept.move_to_end(key)
                    return self._kept[key][0]
            result = compute()
            self._keep(key, result)
            return result
        finally:
            turn.release()

    def _keep(self, key: bytes, result: Any) -> None:
        size = sum(part.nbytes for part in _parts(result, None))
        with self._lock:
            owned = []
            for position, member in enumerate(_members(result)):
                if id(member) not in self._known:
                    self._known[id(member)] = member, key + b"%d" % position
                    owned.append(id(member))
            self._kept[key] = result, size, owned
            self._size += size
            # A result too large for the limit is the one that is dearest to compute again.
            self._limit = max(self._limit, 2.5 * size)
            while self._size > self._limit:
                _, size, owned = self._kept.popitem(last=False)[1]
                self._size -= size
                for identity in owned:
                    self._known.pop(identity, None)


_CACHE: ContextVar[StageCache | None] = ContextVar("stage_cache", default=None)


@contextmanager
def sharing(cache: StageCache) -> Iterator[None]:
    """Let the stages that run inside use `cache`."""
    token = _CACHE.set(cache)
    try:
        yield
    finally:
        _CACHE.reset(token)


def stage(function: Callable[P, T]) -> Callable[P, T]:
    """Mark a pure function of arrays and plain values. Callers must not change what it returns."""

    @wraps(function)
    def shared(*args: P.args, **kwargs: P.kwargs) -> T:
        cache = _CACHE.get()
        if cache is None:
            return function(*args, **kwargs)
        key = cache.key((function.__module__, function.__qualname__, args, kwargs))
        return cache.get(key, lambda: function(*args, **kwargs))

    return shared
