"""Progress, to a panel that listens or else as a bar."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from causalnb.runtime.scope import current

QUIET_SECONDS = 1.5  # shorter work shows no progress bar


@contextmanager
def progress(label: str | None, total: int) -> Iterator[Callable[[], None]]:
    """Yields a function to call after each of `total` steps. Without a `label`, nothing shows."""
    scope, start, done, bar = current(), monotonic(), 0, None

    def advance() -> None:
        nonlocal done, bar
        done += 1
        if label is None or scope.in_task:
            return
        if scope.report is not None:
            scope.report(label, done, total)
        elif bar is not None:
            bar.update()
        elif done < total and monotonic() - start > QUIET_SECONDS:
            from tqdm.auto import tqdm

            # tqdm's notebook bar ignores this variable of tqdm's.
            off = bool(os.environ.get("TQDM_DISABLE"))
            bar = tqdm(desc=label, total=total, initial=done, leave=False, disable=off)

    try:
        yield advance
    finally:
        if bar is not None:
            bar.close()
