"""Work off the kernel's own thread, of which only the latest counts."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from causalnb.errors import InputError
from causalnb.runtime.scope import Cancelled, Report, check_cancelled, watched

Deliver = Callable[[Callable[[], None]], None]
Job = Callable[[Deliver], None]


def error_text(error: Exception) -> str:
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


class Worker:
    """Runs one job at a time. A new job cancels the one before, whose results are then dropped.

    A job changes what the user sees only through ``deliver(change)``, which calls `change`
    under `lock` unless the job has been cancelled.
    """

    def __init__(
        self, lock: Any, on_error: Callable[[Exception], None], on_progress: Report | None = None
    ) -> None:
        self.lock, self._on_error, self._on_progress = lock, on_error, on_progress
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None

    def submit(self, job: Job, delay: float = 0.0) -> None:
        """Start `job` once the job before it has stopped, and `delay` seconds have passed."""
        with self.lock:
            self.cancel()
            self.append(job, delay)

    def append(self, job: Job, delay: float = 0.0) -> None:
        """Like `submit`, but the job before it runs to its end."""
        with self.lock:
            self._stop = threading.Event() if self._stop.is_set() else self._stop
            arguments = job, self._stop, self._thread, delay
            # A daemon, so that shutting the kernel down does not wait for the job.
            self._thread = threading.Thread(
                None, self._run, "causalnb-panel", arguments, daemon=True
            )
            self._thread.start()

    def cancel(self) -> None:
        with self.lock:
            self._stop.set()

    @property
    def busy(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def join(self, seconds: float) -> None:
        if self._thread is not None:
            self._thread.join(seconds)

    def _run(
        self, job: Job, stop: threading.Event, before: threading.Thread | None, delay: float
    ) -> None:
        def deliver(change: Callable[[], None]) -> None:
            with self.lock:
                check_cancelled()
                change()

        def report(label: str, done: int, total: int) -> None:
            with self.lock:
                if self._on_progress is not None and not stop.is_set():
                    self._on_progress(label, done, total)

        if before is not None:
            before.join()
        if stop.wait(delay):
            return
        with suppress(Cancelled), watched(stop, report):
            try:
                job(deliver)
            except Exception as error:
                deliver(lambda error=error: self._on_error(error))  # type: ignore[misc]
