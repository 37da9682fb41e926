"""Reading a skeleton or a truth from a file: edge lists, adjacency tables, SIF and GraphML."""

import os
import re
from pathlib import Path

import pandas as pd

from causalnb.errors import InputError
from causalnb.runtime.memory import require_memory
from causalnb.tables.adjacency import SIGNS, SOURCES, TARGETS, adjacency, as_signs
from causalnb.tables.formats import limits
from causalnb.tables.formats.cells import to_frame
from causalnb.tables.formats.grid import Row, Sheet, all_rows, data_rows, filled
from causalnb.tables.formats.header import find_header
from causalnb.tables.formats.numbers import as_text, is_number, parse
from causalnb.tables.formats.text import read_utf8
from causalnb.tables.inert import from_inert
from causalnb.tables.read import open_sheet

Edge = tuple[str, str, bool] | tuple[str, str, bool, int]  # the last is a sign

_NUMBERED = re.compile(r"(node|gene|protein|var|variable|interactor)([12ab])")
# Cytoscape's types for physical and genetic interactions, and ours for an undecided edge.
_SYMMETRIC = {"pp", "gl", "undecided", "undirected", "--", "---", "-"}
_YES, _NO = {"true", "1", "yes"}, {"false", "0", "no"}
_TETRAD = re.compile(r"\d+\. (\S+) ([<o-]-[>o-]) (\S+)")


def read_edges(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Read a graph as a table with the columns source, target and directed.

    Nodes keep their names as text. ``edges.attrs["nodes"]`` lists all that the file names,
    also those without an edge. A third column of 0 and 1, as in DREAM's gold standards, says
    which of the listed pairs are edges. A file with signs also gives the column sign.
    """
    with limits.reading(path) as file:
        ending = limits.ending(file)
        if ending in (".graphml", ".xml"):
            edges, nodes = _graphml(file)
        elif ending == ".sif":
            edges, nodes = _sif(file)
        else:
            edges, nodes = _table(file)
        if not nodes and not edges:
            raise InputError("it is empty")
    once: dict[tuple[str, str, bool], int] = {}
    for edge in edges:
        (source, target, directed), sign = edge[:3], sum(edge[3:])
        if directed or (target, source, False) not in once:
            once[edge[:3]] = sign * (once.get(edge[:3], sign) == sign)
    table = pd.DataFrame(list(once), columns=["source", "target", "directed"])
    if any(once.values()):
        table["sign"] = list(once.values())
    table = table.astype({"directed": bool})
    table.attrs["nodes"] = tuple(dict.fromkeys([*nodes, *(n for e in edges for n in e[:2])]))
    return table


def _graphml(file: Path) -> tuple[list[Edge], list[str]]:
    import networkx as nx

    with limits.open_bytes(file) as stream:
        require_memory(30 * sum(map(len, limits.pieces(stream))), "reading it", limits.ADVICE)
        stream.seek(0)
        with limits.parsed_as("GraphML"):
            graph = nx.read_graphml(stream)
    # Cytoscape and igraph number their nodes, and keep the names in an attribute.
    names = {node: str(data.get("name", node)) for node, data in graph.nodes(data=True)}
    if len(set(names.values())) < len(names):
        names = {node: str(node) for node in graph}
    edges: list[Edge] = [
        (names[a], names[b], graph.is_directed() and str(data.get("directed")).lower() not in _NO)
        for a, b, data in graph.edges(data=True)
    ]
    return edges, list(names.values())


def _sif(file: Path) -> tuple[list[Edge], list[str]]:
    text = read_utf8(file).decode()
    separator = "\t" if "\t" in text else None  # as in Cytoscape: names may then hold spaces
    edges: list[Edge] = []
    nodes: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
        fields = [field.strip() for field in line.split(separator) if field.strip()]
        if len(fields) == 2:
            raise InputError(f"line {number} has two fields; SIF needs source, type and target")
        nodes += fields[:1]
        edges += [(fields[0], each, fields[1].lower() not in _SYMMETRIC) for each in fields[2:]]
    return edges, nodes


def _table(file: Path) -> tuple[list[Edge], list[str]]:
    sheet = open_sheet(file, [])
    if sheet.head and " ".join(sheet.head[0][1]).startswith("Graph Nodes:"):
        return _tetrad(read_utf8(file).decode())
    if _is_matrix(sheet.head):
        return _matrix(sheet)
    rows: list[Row] = []
    for line, cells in all_rows(sheet):
        texts = [from_inert(as_text(cell)) for cell in cells]
        is_title = not rows and len(filled(texts)) == 1
        if not is_title and not (texts[0].startswith("#") and _columns(texts) is None):
            rows.append((line, texts))
    if not rows:
        raise InputError("it holds no edges: each row needs a source and a target")
    for at, (_, cells) in enumerate(rows[:10]):
        # "gene1, gene2" is an edge if the rows below have such names too.
        columns = _columns(cells)
        if columns and not _are_nodes(cells, rows[at + 1 :]):
            return _listed(rows[at + 1 :], columns)
    first, rest = rows[0][1], [cells for _, cells in rows[1:]]
    third = [cells[2] for cells in rest if len(cells) > 2]
    if len(first) > 2 and third and not is_number(first[2]) and all(map(is_number, third)):
        rows = rows[1:]  # names of its own, over a column of weights
    return _listed(rows, {"source": 0, "target": 1} | ({"present": 2} if len(first) == 3 else {}))


def _columns(cells: list[str]) -> dict[str, int] | None:
    """Where each part of an edge stands, if this row names the columns."""
    found: dict[str, int] = {}
    for at, cell in enumerate(cells):
        name = re.sub(r"[\W_]", "", cell.lower())
        numbered = _NUMBERED.fullmatch(name)
        if name in SOURCES or name.removesuffix("node") in SOURCES:
            found.setdefault("source", at)
        elif name in TARGETS or name.removesuffix("node") in TARGETS:
            found.setdefault("target", at)
        elif numbered:
            found.setdefault("source" if numbered[2] in "1a" else "target", at)
        elif name == "directed":
            found["directed"] = at
        elif name in SIGNS:
            found["sign"] = at
        elif name in ("edge", "present", "score", "weight", "label", "value"):
            found["present"] = at
    return found if {"source", "target"} <= found.keys() else None


def _are_nodes(cells: list[str], rows: list[Row]) -> bool:
    stem = cells[0][:-1]
    if not _NUMBERED.fullmatch(re.sub(r"[\W_]", "", cells[0].lower())):
        return False
    return any(row[0].startswith(stem) for _, row in rows)


def _listed(rows: list[Row], columns: dict[str, int]) -> tuple[list[Edge], list[str]]:
    def column(name: str) -> list[str]:
        at = columns.get(name)
        return [cells[at] if at is not None and at < len(cells) else "" for _, cells in rows]

    sources, targets = column("source"), column("target")
    marks = [parse(mark)[1] for mark in column("present")]
    present = [mark != 0 for mark in marks] if set(marks) <= {-1, 0, 1} else [True] * len(rows)
    signed = "sign" not in columns and -1 in marks and set(marks) <= {-1, 0, 1}
    signs = as_signs(marks if signed else column("sign"), "column 'sign'").tolist()
    edges: list[Edge] = []
    for (line, _), source, target, directed, kept, sign in zip(
        rows, sources, targets, column("directed"), present, signs, strict=True
    ):
        if not source or not target:
            raise InputError(f"row {line} needs both a source and a target")
        if directed and directed.lower() not in _YES | _NO:
            raise InputError(f"row {line} has {directed!r} for directed; write true or false")
        if kept:
            edges.append((source, target, directed.lower() not in _NO, sign))
    return edges, [*sources, *targets]


def _is_matrix(head: list[Row]) -> bool:
    """Whether names stand over columns of numbers, and not over the ends of edges."""
    rows = [cells for _, cells in head if len(filled(cells)) > 1]
    if len(rows) < 3 or _columns(rows[0]):
        return False
    top, *body = rows
    if not all(is_number(cell) for cells in body[:20] for cell in cells[1:20] if cell):
        return False
    if not top[0] or len(top) < len(body[0]) or {cells[0] for cells in body} <= set(top):
        return True
    labelled = not any(is_number(cells[0]) for cells in body)
    return (labelled or len(top) == len(body) or len(top) > 3) and not any(map(is_number, top))


def _matrix(sheet: Sheet) -> tuple[list[Edge], list[str]]:
    names, line = find_header(sheet.head, True, [])
    grid = data_rows(sheet, names, line, [])
    labelled = len(names) != len(grid.lines) or not names[0] or not is_number(sheet.head[-1][1][0])
    frame = to_frame(sheet, grid, names, {0} if labelled else set(), None, [])
    frame = frame.loc[:, (frame.columns != "") | frame.notna().any()]
    if labelled:
        frame = frame.iloc[:, 1:].set_axis(frame.iloc[:, 0].rename(names[0] or None))
    found = adjacency(frame.fillna(0), "the matrix")
    edges = zip(
        found.sources, found.targets, found.directed.tolist(), found.signs.tolist(), strict=True
    )
    return list(edges), list(found.nodes)


def _tetrad(text: str) -> tuple[list[Edge], list[str]]:
    lines = [line.strip() for line in text.split("\n")]
    found = [match.groups() for line in lines if (match := _TETRAD.match(line))]
    edges: list[Edge] = [
        (b, a, True) if mark == "<--" else (a, b, mark == "-->") for a, mark, b in found
    ]
    return edges, [name for line in lines[1:2] for name in re.split("[;,]", line) if name]
