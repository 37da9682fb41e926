"""Progress and news of long work, to a panel that listens or else as text."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

from causalnb.runtime.scope import current

QUIET_SECONDS = 1.5  # shorter work shows no progress bar


class _Line:
    """A file for tqdm: one output of a cell, which is empty in the end.

    A widget would leave an error in its place when the notebook is opened again.
    """

    def __init__(self) -> None:
        self._output: Any = None

    def write(self, text: str) -> None:
        from IPython.display import display

        content = {"text/plain": line} if (line := text.strip()) else {}
        if self._output is not None:
            self._output.update(content, raw=True)
        elif content:
            self._output = display(content, raw=True, display_id=True)


def _in_notebook() -> bool:
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


def _bar(label: str, total: int, done: int) -> Any:
    from tqdm import tqdm

    in_cell = {"file": _Line(), "position": 0, "ncols": 80, "ascii": False}
    where = in_cell if _in_notebook() else {}
    return tqdm(desc=label, total=total, initial=done, leave=False, **where)


@contextmanager
def progress(label: str | None, total: int, done: int = 0) -> Iterator[Callable[[], None]]:
    """Yields a function to call after each of `total` steps. Without a `label`, nothing shows."""
    scope, start, bar = current(), monotonic(), None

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
            bar = _bar(label, total, done)

    try:
        yield advance
    finally:
        if bar is not None:
            bar.close()


def announce(news: str) -> None:
    """Tell the user why the work is quicker or slower than expected."""
    if (listener := current().listener) is not None:
        listener(news)
    else:
        print(news, file=sys.stdout if _in_notebook() else sys.stderr)  # there, stderr is red
