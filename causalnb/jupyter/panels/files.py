"""Files that a panel reads: those that the command names, and uploads."""

import filecmp
import os
import shutil
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, Literal

from causalnb.errors import InputError
from causalnb.sweeps.data import is_file
from causalnb.sweeps.digest import digest
from causalnb.tables.lists import name_lists
from causalnb.tables.orientation import Unclear
from causalnb.tables.read import read_table
from causalnb.tables.read_edges import read_edges

UPLOADS = "uploads"
Kind = Literal["table", "graph", "names"]


def stamp(value: Any) -> tuple[int, int] | None:
    """What changes when a file is written; None if `value` names no file."""
    path = os.path.expanduser(value) if isinstance(value, str | os.PathLike) else None
    return ((about := os.stat(path)).st_mtime_ns, about.st_size) if path and is_file(path) else None


def stem(path: Any) -> str:
    """A file's name without its ending."""
    return Path(Path(path).name.removesuffix(".gz")).stem


def keep(upload: Path) -> Path:
    """Copy an upload to where the notebook's code finds it again. No file is overwritten."""
    try:
        if not Path(UPLOADS).exists():  # a study's data stay out of commits
            Path(UPLOADS).mkdir()
            Path(UPLOADS, ".gitignore").write_text("*\n")
        for number in count(1):
            path = Path(UPLOADS, str(number) * (number > 1), upload.name)
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(upload, path)
            if filecmp.cmp(upload, path, shallow=False):
                break
    except OSError as error:
        raise InputError(f"{upload.name}: it cannot be kept in {UPLOADS}/: {error}") from None
    return path


@dataclass
class File:
    """What a file holds. It is read again if the file, or the way to read it, has changed."""

    path: Path
    kind: Kind = "table"
    sheet: str | None = None
    samples: str | None = None
    held: Any = None
    _read_as: Any = field(default=None, repr=False)
    _digest: str = field(default="", repr=False)
    _unclear: bool = False

    def value(self) -> Any:
        if (now := (stamp(self.path), self.samples)) != self._read_as:
            self.held, self._read_as = self._read(), now
            self._digest = digest(self.held)
        return self.held

    def _read(self) -> Any:
        if self.kind == "graph":
            return read_edges(self.path)
        if self.kind == "names":
            name_lists(self.path, self.path.name)  # to refuse a bad file now
            return self.path.as_posix()
        self._unclear = False
        try:
            return read_table(self.path, sheet=self.sheet, samples=self.samples)
        except Unclear:  # the analysis decides by the other tables, or asks
            table, self._unclear = read_table(self.path, sheet=self.sheet, samples="rows"), True
            table.attrs = {"notes": table.attrs["notes"]}
            return table

    def move_to(self, path: Path) -> None:
        """Go on with a copy, which need not be read."""
        self.path, self._read_as = path, (stamp(path), self.samples)
        self.held = path.as_posix() if self.kind == "names" else self.held
        self._digest = digest(self.held)

    @property
    def edited(self) -> bool:
        """Whether a cell has changed the table since it was read."""
        return digest(self.held) != self._digest

    @property
    def code(self) -> str:
        """An expression for what was read."""
        path = repr(self.path.as_posix())
        options = {"sheet": self.sheet, "samples": "rows" if self._unclear else self.samples}
        stated = "".join(f", {name}={value!r}" for name, value in options.items() if value)
        return f"cn.read_table({path}{stated})" if self.kind == "table" else path
