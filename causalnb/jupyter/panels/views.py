"""Widgets whose front ends are in static/: frame, table, picture, downloads and upload."""

import base64
import shutil
import tempfile
import weakref
from collections.abc import Callable, Mapping
from html import escape
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from anywidget import AnyWidget
from ipywidgets import Widget
from traitlets import Bool, Dict, List, Unicode

from causalnb.errors import InputError
from causalnb.tables.formats.limits import check_size

PAGE_ROWS = 8
serials = count()  # a click on something that has since been replaced must choose nothing


def _static(name: str) -> str:
    return (Path(__file__).parent / "static" / name).read_text("utf-8")


def data_url(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def figure_html(figure: Any, alt: str) -> str:
    from causalnb.plots.style import SCREEN_SCALE, png

    width = round(figure.get_figwidth() * figure.dpi)
    return f'<img src="{data_url(png(figure, SCREEN_SCALE))}" alt="{escape(alt)}" width="{width}">'


class Mount(AnyWidget):
    """Brings a View's script to the page. Nothing is ever sent to it."""

    _esm = Unicode().tag(sync=True)
    _css = Unicode().tag(sync=True)
    state = Unicode().tag(sync=True)


class View(Widget):
    """The state of a `script`, which shows in `widget`.

    An anywidget that takes over two seconds to start, as on a busy machine, drops every later
    message. So the state is a plain widget's, which the script looks up.
    """

    script = sheet = ""

    def __init__(self, **traits: Any) -> None:
        super().__init__(**traits)
        source, style = (
            _static(self.script) + _static("mount.js"),
            self.sheet and _static(self.sheet),
        )
        self.widget = Mount(_esm=source, _css=style, state=self.model_id)
        self.widget.view = self


class Frame(View):
    """Ties a panel to JupyterLab: its style, its keys, its kernel and its saved picture."""

    script, sheet = "frame.js", "panel.css"
    panel = Unicode().tag(sync=True)
    still: Any = List().tag(sync=True)
    cells: Any = List().tag(sync=True)

    def __init__(self, panel: Widget, still: list[Any], on_deleted: Callable[[str], None]) -> None:
        super().__init__(panel=panel.model_id, still=still)
        self.on_msg(lambda _, message, __: on_deleted(message["deleted"]))


class Choosing(View):
    """A view in which clicking an item calls the function that goes with its ID."""

    selected = Unicode().tag(sync=True)

    def __init__(self) -> None:
        super().__init__()
        self._actions: dict[str, Callable[[], None]] = {}
        self.observe(self._chosen, "selected")

    def _chosen(self, change: Any) -> None:
        if action := self._actions.get(change.new):
            action()


class PointPicture(Choosing):
    """A picture whose points can be clicked."""

    script = "picture.js"
    picture = Dict().tag(sync=True)

    def draw(
        self,
        png: bytes,
        width: int,
        alt: str,
        points: Mapping[str, tuple[float, float, str, Callable[[], None]]],
        tile: tuple[float, float] | None,
    ) -> None:
        """A point is its place (in shares of the picture from the top left), title and action.

        A click goes to the nearest point; with a `tile`'s size, to the one whose tile it is in.
        """
        self._actions = {key: point[3] for key, point in points.items()}
        listed = [{"id": k, "x": x, "y": y, "title": text} for k, (x, y, text, _) in points.items()]
        image = {"source": data_url(png), "width": width, "alt": alt}
        self.picture = image | {"points": listed, "tile": tile}


class TableView(View):
    """A table that sorts by any column. Only the page in view goes to the browser."""

    script = "table.js"
    page = Dict().tag(sync=True)

    def __init__(self, title: str, on_row: Callable[[Any], None]) -> None:
        super().__init__()
        self._title, self._on_row = title, on_row
        self._meanings: Mapping[str, str] = {}
        self._table = pd.DataFrame()
        self._sort, self._descending, self._first, self._serial = "strength", True, 0, 0
        self.on_msg(self._asked)

    def draw(self, table: pd.DataFrame, meanings: Mapping[str, str], sort: str = "") -> None:
        """Show a table with integer row labels, in the order last chosen or else by `sort`."""
        if sort and self._sort not in table:
            self._sort, self._descending = sort, True
        self._meanings = meanings
        self._table, self._serial = table.dropna(axis="columns", how="all"), next(serials)
        self._order()

    def _asked(self, _: Any, message: dict[str, int], __: Any) -> None:
        if message["serial"] != self._serial:
            return
        if "row" in message:
            self._on_row(message["row"])
        elif "sort" in message:
            name = self._table.columns[message["sort"]]
            numeric = self._table[name].dtype.kind in "fi"
            self._descending = not self._descending if name == self._sort else numeric
            self._sort = name
            self._order()
        elif 0 <= (first := self._first + PAGE_ROWS * message["turn"]) < len(self._table):
            self._turn_to(first)

    def _order(self) -> None:
        if self._sort in self._table:
            self._table = self._table.sort_values(
                self._sort, ascending=not self._descending, kind="stable", key=_sortable
            )
        self._turn_to(0)

    def _turn_to(self, first: int) -> None:
        self._first, columns = first, list(self._table.columns)
        rows = self._table.iloc[first : first + PAGE_ROWS].itertuples()
        self.page = {
            "title": self._title,
            "columns": columns,
            "meanings": [[name, text] for name, text in self._meanings.items() if name in columns],
            "numeric": [dtype.kind in "fi" for dtype in self._table.dtypes],
            "rows": [{"row": int(row), "cells": list(map(_cell, cells))} for row, *cells in rows],
            "first": first,
            "total": len(self._table),
            "sort": columns.index(self._sort) if self._sort in columns else None,
            "descending": self._descending,
            "serial": self._serial,
        }


def _sortable(column: pd.Series) -> pd.Series:
    return column if column.dtype.kind in "fib" else column.astype(str).str.casefold()


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return "" if np.isnan(value) else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return "" if value is None else str(value)


class Downloads(View):
    """Buttons that call ``on_ask(ending, give)``; ``give(name, content)`` answers the browser."""

    script = "downloads.js"
    offers: Any = List().tag(sync=True)  # (group, [(label, ending)])

    def __init__(self, on_ask: Callable[[str, Callable[[str, bytes], None]], None]) -> None:
        super().__init__()
        self._on_ask = on_ask
        self.on_msg(self._asked)

    def _asked(self, _: Any, message: dict[str, Any], __: Any) -> None:
        def give(name: str, content: bytes) -> None:
            self.send({"name": name, "asker": message["asker"]}, [content])

        self._on_ask(message["ending"], give)


class Upload(View):
    """A button that receives files into private folders; `on_file` removes each with `discard`."""

    script = "upload.js"
    label = Unicode().tag(sync=True)
    multiple = Bool().tag(sync=True)

    def __init__(
        self,
        label: str,
        on_file: Callable[[Path], None],
        on_error: Callable[[str, str], None],
        multiple: bool = False,
    ) -> None:
        super().__init__(label=label, multiple=multiple)
        self._on_file, self._on_error = on_file, on_error
        self._arriving: Path | None = None
        self.on_msg(self._received)

    def _received(self, _: Any, message: dict[str, Any], buffers: list[memoryview]) -> None:
        more = False
        try:
            check_size(message["size"])
            if message["start"] == 0 or self._arriving is None:
                folder = tempfile.mkdtemp(prefix="causalnb-")
                weakref.finalize(self, shutil.rmtree, folder, True)  # if the upload breaks off
                self._arriving = Path(folder, Path(message["name"]).name)
            with self._arriving.open("ab") as stream:
                stream.writelines(buffers)
                more = stream.tell() < message["size"]
            if not more:
                self._on_file(self._arriving)
        except (InputError, OSError) as error:
            self._on_error(message["name"], f"{message['name']}: {error}")
        self.send({"more": more})


def discard(upload: Path) -> None:
    """Remove a file that an Upload received."""
    shutil.rmtree(upload.parent, ignore_errors=True)
