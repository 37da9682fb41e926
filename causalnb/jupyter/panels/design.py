"""Controls for a study's design: covariates, subjects, regulators, a prior and perturbations."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import ipywidgets as widgets

from causalnb.jupyter.panels.calls import Term
from causalnb.jupyter.panels.controls import hint, passed_on_hint, reveal, row
from causalnb.jupyter.panels.files import Kind
from causalnb.jupyter.panels.pickers import NONE, Picker, TablePicker
from causalnb.jupyter.panels.sources import Sources, is_graph, is_names
from causalnb.jupyter.panels.uploads import Uploads

#: By keyword: a label, what it takes, and what it is for.
_GIVEN_WHOLE: dict[str, tuple[str, Kind, Callable[[Any], bool], str]] = {
    "regulators": ("Regulators", "names", is_names, "Only these genes may regulate others."),
    "prior": ("Prior", "graph", is_graph, "A known network, which counts as evidence."),
}
_COLUMNS = {
    "covariates": ("Adjust for", "Such as age, sex and batch. Hold Ctrl or ⌘ to pick several."),
    "subjects": (
        "Subject",
        "If a person or animal gave several samples, the column that says who.",
    ),
    "perturbed": ("Perturbed gene", "The column with the gene knocked out or induced, if any."),
}
KEYWORDS = (*_GIVEN_WHOLE, *_COLUMNS)


class DesignForm:
    """It shows the controls of those `KEYWORDS` that an analysis takes."""

    def __init__(
        self,
        sources: Sources,
        uploads: Uploads,
        given: Mapping[str, Term],
        on_change: Callable[[], None],
    ) -> None:
        self._sources, self._on_change, self._listing = sources, on_change, False
        self._passed = {name: sources.add(given[name]) for name in _COLUMNS if name in given}
        self._taken: set[str] = set()
        self._rows, self._pickers = {}, {}
        for name, (label, kind, suits, purpose) in _GIVEN_WHOLE.items():
            picker = self._pickers[name] = Picker(sources, label, suits, given.get(name))
            picker.on_change.append(on_change)
            upload = uploads.button(f"Upload {name}…", choosing(picker), kind)
            self._rows[name] = row(picker.widget, upload, hint(purpose))
        self._table = TablePicker(sources, "From table")
        self._table.on_change += [self._list_columns, self._changed]
        sources.on_refresh.append(self._list_columns)
        self._columns: dict[str, Any] = {}
        for name, (label, purpose) in _COLUMNS.items():
            several = widgets.SelectMultiple if name == "covariates" else widgets.Dropdown
            self._columns[name] = several(description=label)
            self._columns[name].observe(self._changed, "value")
            self._rows[name] = row(self._columns[name], hint(purpose))
        self._list_columns()
        upload = uploads.button("Upload sample table…", choosing(self._table))
        self._about = row(self._table.widget, upload, self._table.lying)
        self._hint = widgets.VBox()
        whole, columns = ([self._rows[name] for name in each] for each in (_GIVEN_WHOLE, _COLUMNS))
        self.widget = widgets.VBox([*whole, self._about, *columns, self._hint])
        self.widget.add_class("causalnb-design")

    def suit(self, function: Any) -> None:
        """Show what this analysis takes. The other choices are kept for later."""
        self._taken = set(KEYWORDS) & set(inspect.signature(function).parameters)
        for name, line in self._rows.items():
            reveal(line, name in self._taken - set(self._passed))
        reveal(self._about, self._taken & set(_COLUMNS) - set(self._passed))
        passed = {name: term for name, term in self._passed.items() if name in self._taken}
        self._hint.children = [passed_on_hint(passed)]

    def _changed(self, *_: Any) -> None:
        if not self._listing:
            self._on_change()

    def _chosen(self, name: str) -> list[Any]:
        value = self._columns[name].value
        return list(value) if name == "covariates" else [value] * (value not in (None, NONE))

    def _list_columns(self) -> None:
        """A column that was chosen stays so if the table loses it: the analysis then says so."""
        table = self._table.upright()
        labels = [] if table is None else [*filter(None, [table.index.name]), *table.columns]
        self._listing = True
        for name, chooser in self._columns.items():
            value, kept = chooser.value, self._chosen(name) * (self._table.code is not None)
            options = tuple((str(label), label) for label in dict.fromkeys([*labels, *kept]))
            options = options if name == "covariates" else ((NONE, NONE), *options)
            if options != chooser.options:
                with chooser.hold_sync():
                    chooser.options = options
                    chooser.value = value if kept else () if name == "covariates" else NONE
        self._listing = False

    def terms(self) -> dict[str, Term]:
        """The keywords for the analysis."""
        picked = {name: each.term for name, each in self._pickers.items() if name in self._taken}
        columns = [name for name in _COLUMNS if name in self._taken and self._chosen(name)]
        passed = {name: term for name, term in self._passed.items() if name in self._taken}
        return (
            {name: term for name, term in picked.items() if term is not None}
            | {name: self._table.part(self._chosen(name)) for name in columns}
            | self._sources.current(passed)
        )


def choosing(picker: Picker) -> Callable[[Term, str], None]:
    """What makes an upload the choice of a list."""
    return lambda term, _: picker.choose(term)
