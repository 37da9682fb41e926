"""Facts about one thing, such as a block, kept while it lives, for each pair that it is in."""

import threading
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import finalize, ref

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])


def frozen(values: np.ndarray) -> np.ndarray:
    """A new array, made read-only so that facts about it can be `kept`."""
    values.flags.writeable = False
    return values


def _key(argument: Any) -> Hashable:
    if isinstance(argument, np.ndarray):
        return argument.shape, argument.tobytes()
    return argument if isinstance(argument, str | int | tuple | None) else ref(argument)


def kept(most: int = 2) -> Callable[[F], F]:
    """Keep the `most` last used results of a pure function, for as long as its first argument.

    Nothing is kept about an array that is not `frozen`. Further arguments are small arrays, plain
    values, or objects that are known by identity. A result must not refer to the first argument,
    which would then live for ever, and callers must not change it.
    """

    def decorate(function: F) -> F:
        by_owner: dict[int, dict[Hashable, Any]] = {}
        lock = threading.Lock()

        @wraps(function)
        def recall(owner: Any, *arguments: Any) -> Any:
            if isinstance(owner, np.ndarray) and (owner.flags.writeable or owner.base is not None):
                return function(owner, *arguments)
            key = tuple(map(_key, arguments))
            with lock:
                if (results := by_owner.get(id(owner))) is None:
                    results = by_owner[id(owner)] = {}
                    finalize(owner, by_owner.pop, id(owner))
                if key in results:
                    results[key] = result = results.pop(key)
                    return result
            result = function(owner, *arguments)
            with lock:
                results[key] = result
                if len(results) > most:
                    del results[next(iter(results))]
            return result

        return cast(F, recall)

    return decorate
