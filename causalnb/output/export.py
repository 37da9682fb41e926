"""A result in other programs' formats. Labels stay text in all of them."""

import os
import re
import threading
from collections.abc import Callable
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from causalnb.errors import InputError, import_extra, listing
from causalnb.output.atomic import replacing
from causalnb.output.store import save_result, write_result
from causalnb.results.base import Result
from causalnb.results.edges import as_networkx
from causalnb.tables.inert import as_inert

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PRINT_DPI = 300
_EXCEL_ROWS = 1_048_576
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_FONT_SETTINGS = threading.Lock()


def export(result: Result, path: str | os.PathLike[str]) -> None:
    """Write `result` atomically, in the format that the ending of `path` names."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"save takes the path of a file, not {type(path).__name__}")
    ending = Path(path).suffix.lower()
    if ending == ".causalnb":
        save_result(result, path)  # straight to the file, since it can be large
    elif ending in _WRITERS:
        with replacing(path) as stream:
            stream.write(as_bytes(result, ending))
    else:
        endings = listing(_WRITERS, 12)
        raise InputError(f"the ending of {Path(path).name!r} names no format; use {endings}")


def as_bytes(result: Result, ending: str) -> bytes:
    """What `export` writes for this ending."""
    return _WRITERS[ending](result)


def figure_bytes(figure: "Figure", ending: str) -> bytes:
    """A figure for print. In SVG and PDF its labels can be searched and edited."""
    from matplotlib import rc_context

    buffer = BytesIO()
    undated = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}.get(ending)
    fonts: Any = {"svg.fonttype": "none", "pdf.fonttype": 42, "svg.hashsalt": "causalnb"}
    with _FONT_SETTINGS, rc_context(fonts):  # matplotlib has these only as global settings
        figure.savefig(buffer, format=ending[1:], dpi=PRINT_DPI, metadata=undated)
    content = buffer.getvalue()
    return _xml_text(content.decode()).encode() if ending == ".svg" else content


def _figure(ending: str, result: Result) -> bytes:
    return figure_bytes(result.plot(), ending)


def _xml_text(text: object) -> str:
    return _NOT_XML.sub("\ufffd", str(text))


def _csv(result: Result) -> bytes:
    table = result.main_table()
    for position, dtype in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            table.isetitem(position, table.iloc[:, position].astype(object).map(as_inert))
    # Without the byte-order mark, Excel garbles accents.
    return table.rename(columns=as_inert).to_csv(index=False).encode("utf-8-sig")


def _xlsx(result: Result) -> bytes:
    from causalnb.output.report import facts

    xlsxwriter = import_extra("xlsxwriter", "formats")
    sheets = {"result": result.main_table()}
    sheets |= {title.lower(): table for title, table in result.tables().items() if len(table)}
    sheets |= {"about": facts(result), "dropped": result.dropped}
    if (rows := max(map(len, sheets.values()))) >= _EXCEL_ROWS:
        raise InputError(f"{rows:,} rows are more than a worksheet holds; save as .csv")
    buffer = BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        bold = book.add_format({"bold": True})
        for name, table in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            for column, (label, cells) in enumerate(table.items()):
                sheet.write_string(0, column, str(label), bold)
                for row, cell in enumerate(cells.tolist(), 1):
                    _write_cell(sheet, row, column, cell)
            sheet.autofit()
    return buffer.getvalue()


def _write_cell(sheet: Any, row: int, column: int, cell: Any) -> None:
    if pd.isna(cell) is True:
        return
    if isinstance(cell, bool | int | float):
        sheet.write(row, column, cell)
    elif (text := str(cell)).startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])  # else taken for markup
    else:
        sheet.write_string(row, column, text)  # write() would make formulas and links


def _interaction(directed: bool) -> str:
    return "drives" if directed else "undecided"


def _graphml(result: Result) -> bytes:
    import networkx as nx

    source, graph = as_networkx(*result.network()), nx.DiGraph()
    graph.add_nodes_from((_xml_text(node), {"name": _xml_text(node)}) for node in source)
    for a, b, data in source.edges(data=True):
        plain = {
            key: value if isinstance(value, bool | int | float) else _xml_text(value)
            for key, value in data.items()
            if pd.isna(value) is not True
        }
        plain["interaction"] = _interaction(data["directed"])
        graph.add_edges_from([(_xml_text(a), _xml_text(b), plain)])
    buffer = BytesIO()
    nx.write_graphml_xml(graph, buffer, named_key_ids=True)
    return buffer.getvalue()


def _one_field(label: object) -> str:
    return re.sub(r"[^\S ]", " ", str(label))


def _sif(result: Result) -> bytes:
    nodes, edges = result.network()
    names = {node: _one_field(node) for node in nodes}
    lines = [
        f"{names[edge.source]}\t{_interaction(edge.directed)}\t{names[edge.target]}\n"
        for edge in edges.itertuples()
    ]
    linked = {*edges["source"], *edges["target"]}
    # Cytoscape cuts names at spaces in a file that has no tab.
    end = "\n" if lines else "\t\n"
    lines += [name + end for node, name in names.items() if node not in linked]
    return "".join(lines).encode()


def _dot(result: Result) -> bytes:
    def quoted(text: object) -> str:
        plain = _xml_text(text).replace("\\", "\\\\").replace('"', '\\"')
        return '"' + plain.replace("\n", "\\n") + '"'

    nodes, edges = result.network()
    lines = ["digraph causalnb {", "  node [shape=box, style=rounded];"]
    for node in nodes:  # Graphviz reads entities such as &lt; in labels
        lines.append(f"  {quoted(node)} [label={quoted(str(node).replace('&', '&amp;'))}];")
    for edge in edges.itertuples():
        look = [] if edge.directed else ["dir=none", "style=dashed"]
        for name in ("strength", "confidence", "stability"):
            if pd.notna(value := getattr(edge, name)):
                look.append(f'{name}="{value:.6g}"')
        lines.append(f"  {quoted(edge.source)} -> {quoted(edge.target)} [{', '.join(look)}];")
    return "\n".join([*lines, "}\n"]).encode()


def _gmt(result: Result) -> bytes:
    lines = ([name, text, *genes] for name, text, genes in result.gene_sets())
    return "".join("\t".join(map(_one_field, line)) + "\n" for line in lines).encode()


def _html(result: Result) -> bytes:
    from causalnb.output.report import report

    return report(result).encode()


def _whole(result: Result) -> bytes:
    buffer = BytesIO()
    write_result(result, buffer)
    return buffer.getvalue()


_WRITERS: dict[str, Callable[[Result], bytes]] = {
    ".causalnb": _whole,
    ".csv": _csv,
    ".xlsx": _xlsx,
    ".graphml": _graphml,
    ".sif": _sif,
    ".dot": _dot,
    ".gmt": _gmt,
    **{ending: partial(_figure, ending) for ending in (".svg", ".pdf", ".png")},
    ".html": _html,
}
