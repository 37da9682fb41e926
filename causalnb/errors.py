"""The error that bad input raises, and wording shared by its messages."""

import gc
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType
from typing import Any


class InputError(ValueError):
    """Input that cannot be analysed. The message says what, where, and what to do."""

    def _render_traceback_(self) -> list[str]:
        """A notebook shows the message alone: the calls that led to it are no help."""
        return [f"{type(self).__name__}: {self}"]


@contextmanager
def brief_interrupt() -> Iterator[None]:
    """Let a notebook show an interrupt of the work inside as one line."""
    try:
        yield
    except BaseException as error:
        cause: Any = error
        # Numba wraps an interrupt that comes while a kernel hands back its result.
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if not isinstance(cause, KeyboardInterrupt):
            raise
        vars(cause)["_render_traceback_"] = lambda: ["Interrupted."]
        raise cause from None


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Heed an interrupt only once the work inside is done."""
    # Only the main thread hears signals, and a handler that Python did not set cannot be put back.
    if (
        threading.current_thread() is not threading.main_thread()
        or signal.getsignal(signal.SIGINT) is None
    ):
        yield
        return
    heard: list[int] = []
    with brief_interrupt():
        usual = signal.signal(signal.SIGINT, lambda number, _: heard.append(number))
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, usual)
            for number in heard[:1]:
                signal.raise_signal(number)


@contextmanager
def loading() -> Iterator[None]:
    """For imports and compiling: no interrupt, and no search for garbage among their many objects,
    which would take a fifth of the time."""
    collecting = gc.isenabled()
    with _uninterrupted():
        gc.disable()
        try:
            yield
        finally:
            if collecting:
                gc.enable()


@loading()
def load_module(name: str) -> ModuleType:
    """Import a module whole: one that is stopped half-way stays broken until Python restarts."""
    return import_module(name)


def listing(labels: Iterable[object], most: int = 5) -> str:
    """Quote the first few labels, and count the rest."""
    quoted = [repr(str(label)) for label in labels]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def unknown(kind: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a gene, block, option or choice that does not exist, with the nearest names."""
    names = {str(each).casefold(): str(each) for each in known}
    nearest = [names[each] for each in get_close_matches(str(name).casefold(), names, cutoff=0.5)]
    if nearest:
        return InputError(f"unknown {kind} {str(name)!r}; did you mean {listing(nearest)}?")
    return InputError(f"unknown {kind} {str(name)!r}; choose from {listing(names.values(), 12)}")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return load_module(module)
    except ImportError as error:
        raise InputError(
            f"this needs {module}, from the extra causalnb[{extra}]; "
            f'run pip install ".[{extra}]" in your causalnb folder'
        ) from error
