"""Holding BLAS to one thread while our own threads run."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


@cache
def _blas(scipy_loaded: bool) -> ThreadpoolController:
    """The loaded BLAS libraries. Looking is slow, so look again only once SciPy adds its own."""
    return ThreadpoolController().select(user_api="blas")


class _BlasLimit:
    """Holds BLAS to one thread while any task runs, and restores it after the last."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limits: dict[bool, Any] = {}

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            self._users += 1
            if (loaded := "scipy.linalg" in sys.modules) not in self._limits:
                self._limits[loaded] = _blas(loaded).limit(limits=1)
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                while not self._users and self._limits:
                    self._limits.popitem()[1].restore_original_limits()


one_blas_thread = _BlasLimit()
