"""How large a file may be, checked before it is loaded."""

import bz2
import gzip
import lzma
import os
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import IO, Any

import numpy as np

from causalnb.errors import InputError, listing
from causalnb.runtime.memory import require_memory

MAX_BYTES = 2 * 10**9  # unpacked
MAX_SIDE = 2_000_000  # rows, and columns
MAX_CELLS = 250_000_000
MAX_LINE = 50_000_000
PIECE = 1 << 22

ADVICE = "keep only the samples and features that you need"
_PACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def ending(path: Path) -> str:
    """The ending that tells the format: ``.csv`` for ``a.CSV.gz``."""
    return (Path(path.stem) if path.suffix.lower() in _PACKERS else path).suffix.lower()


def open_bytes(path: Path) -> IO[bytes]:
    """The file's content, unpacked as it is read."""
    return _PACKERS.get(path.suffix.lower(), open)(path, "rb")


def pieces(stream: IO[bytes]) -> Iterator[bytes]:
    """All of `stream`, a piece at a time, up to the limit."""
    size = 0
    while piece := stream.read(PIECE):
        size += len(piece)
        check_size(size)
        yield piece


def lines_within_limits(path: Path) -> bytes:
    """A text file's bytes. It is first unpacked without being kept, to check its size."""
    size = rows = line = longest = 0
    with open_bytes(path) as stream:
        for piece in pieces(stream):
            end = b"\n" if b"\n" in piece else b"\r"
            size += len(piece)
            rows += int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord(end)))
            line = len(piece) - piece.rfind(end) + line * (end not in piece)
            longest = max(longest, line)
            if rows > MAX_SIDE + 1000:
                raise InputError(f"it has more than the limit of {MAX_SIDE:,} rows; {ADVICE}")
        if longest > MAX_LINE:
            raise InputError(f"a line is past the limit of {MAX_LINE:,} characters")
        require_memory(4 * size, "reading it", ADVICE)
        stream.seek(0)
        return stream.read()


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"it holds more than the limit of {MAX_BYTES / 1e9:g} GB; {ADVICE}")


def check_unpacked(sizes: Iterable[int]) -> None:
    check_size(size := sum(sizes))
    require_memory(2 * size, "unpacking it", ADVICE)


def check_shape(rows: int, columns: int, bytes_per_cell: int = 32) -> None:
    """Refuse a table that is past a limit, or too large for the memory that is free."""
    if max(rows, columns) > MAX_SIDE or rows * columns > MAX_CELLS:
        raise InputError(
            f"it has {rows:,} rows and {columns:,} columns; the limits are {MAX_SIDE:,} of "
            f"either and {MAX_CELLS:,} cells; {ADVICE}"
        )
    require_memory(rows * columns * bytes_per_cell + columns * 500, "reading it", ADVICE)


@contextmanager
def reading(given: object, limited: bool = True) -> Iterator[Path]:
    """The path of a file that exists. Errors raised inside are reworded to name it."""
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"expected the path of a file, not {type(given).__name__}")
    path = Path(given).expanduser()
    try:
        if not path.is_file():
            raise InputError(_absence(path))
        check_size(path.stat().st_size * limited)
        yield path
    except InputError as error:
        raise type(error)(f"{path.name or path}: {error}") from error.__cause__
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        why = f"it cannot be read, or is damaged or cut short ({error})"
        raise InputError(f"{path.name}: {why}") from error


def _absence(path: Path) -> str:
    if path.is_dir() and any(path.glob("matrix.mtx*")):
        return "it is a 10x folder; pass scanpy.read_10x_mtx(folder), or read the .h5 file"
    if path.exists():
        return "it is a folder or device, not a file"
    nearest = get_close_matches(path.name, [each.name for each in path.parent.glob("*")])
    hint = f"; did you mean {listing(nearest)}?" if nearest else ""
    return f"there is no such file in {path.parent.resolve()}{hint}"


@contextmanager
def parsed_as(kind: str, hint: str = "") -> Iterator[None]:
    """Turn whatever a format's library raises on a bad file into an InputError."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"it is not a valid {kind} file ({str(error)[:200]}){hint}") from error
