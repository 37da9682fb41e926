"""Uploaded files: each becomes variables of the notebook, and has a line on how that went."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from causalnb.errors import InputError, listing
from causalnb.jupyter.panels.calls import Term
from causalnb.jupyter.panels.controls import button, reveal
from causalnb.jupyter.panels.files import File, Kind, keep, stem
from causalnb.jupyter.panels.sources import Sources
from causalnb.jupyter.panels.views import Upload, discard
from causalnb.jupyter.panels.worker import Deliver, Worker, error_text
from causalnb.output.display import text_html
from causalnb.tables.formats import excel
from causalnb.tables.formats.limits import reading

Use = Callable[[Term, str], None]  # gets the variable, and the name of its file or worksheet


class Uploads:
    """A file's error stays until that file comes again, or the user dismisses it."""

    def __init__(self, sources: Sources, worker: Worker, withdrawn: Callable[[str], None]) -> None:
        self._sources, self._worker, self._withdrawn = sources, worker, withdrawn
        self._lines: dict[str, str] = {}
        self.errors: dict[str, str] = {}
        self._news = widgets.HTML().add_class("causalnb-hint")
        self._faults = widgets.HTML().add_class("causalnb-upload-error")
        text = widgets.VBox([self._faults, self._news], layout={"flex": "1"})
        self.widget = widgets.HBox([text, button("Dismiss", self._dismiss)])
        self.widget.add_class("causalnb-uploads")
        self._show()

    def button(self, label: str, use: Use, kind: Kind = "table", *, many: bool = False) -> Any:
        """A button whose files go to `use`: the first table of one, or `many`."""

        def arrived(path: Path) -> None:
            self._say(path.name, f"Reading {path.name}…")
            self._worker.append(partial(self._read, path, kind, use, many))

        return Upload(label, arrived, lambda name, why: self._say(name, "", why), many).widget

    def _read(self, path: Path, kind: Kind, use: Use, many: bool, deliver: Deliver) -> None:
        try:
            files, skipped, faults = _contents(path, kind)
            if files:
                kept = keep(path)
                for file in files:
                    file.move_to(kept)
        except Exception as error:
            deliver(partial(self._say, path.name, "", error_text(error)))
        else:
            deliver(partial(self._take, path.name, files, skipped, faults, use, many))
        finally:
            discard(path)

    def _take(
        self, name: str, files: list[File], skipped: str, faults: str, use: Use, many: bool
    ) -> None:
        earlier = self._sources.uploaded(name)
        added = [self._sources.add_upload(file) for file in files]
        for (kind, sheet), variable in earlier.items():
            if files and kind == files[0].kind and all(file.sheet != sheet for file in files):
                self._sources.withdraw(variable)  # a worksheet that the corrected file lacks
                self._withdrawn(variable)
        self._sources.refresh()
        for file, (term, _) in list(zip(files, added, strict=True))[: None if many else 1]:
            use(term, file.sheet or stem(name))
        variables = ", ".join(term.code for term, _ in added)
        line = f"Read {name} as {variables}." * bool(files)
        line += " It replaces the earlier upload." * any(replaced for _, replaced in added)
        line += " The first is chosen; the list has the others." * (len(files) > 1 and not many)
        self._say(name, f"{line} {skipped}".strip(), faults)

    def _say(self, name: str, line: str, error: str = "") -> None:
        with self._worker.lock:
            self._lines[name], self.errors[name] = line, error
            self._show()

    def _dismiss(self) -> None:
        with self._worker.lock:
            self._lines, self.errors = {}, {}
            self._show()

    def _show(self) -> None:
        for box, lines in ((self._news, self._lines), (self._faults, self.errors)):
            box.value = "".join(f"<p>{text_html(line)}</p>" for line in lines.values() if line)
        reveal(self.widget, self._lines)


def _contents(path: Path, kind: Kind) -> tuple[list[File], str, str]:
    """The tables that were read, a line on worksheets without one, and one on those that failed."""
    sheets: list[str] = []
    others: dict[str, str] = {}
    if kind == "table" and path.suffix.lower() in excel.ENDINGS:
        with reading(path):
            sheets, others = excel.data_sheets(path)
    files, faults = [], []
    for sheet in sheets if len(sheets) + len(others) > 1 else [None]:
        try:
            (file := File(path, kind, sheet)).value()
            files.append(file)
        except InputError as error:
            faults.append(str(error) if sheet is None else f"Worksheet {sheet!r} of {error}")
    skipped = [
        f"Worksheet {listing([name])} was left out: it {why}." for name, why in others.items()
    ]
    return files, " ".join(skipped), " ".join(faults)
