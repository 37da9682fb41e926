"""One HTML file with a result, its evidence, its assumptions and its methods."""

import base64
from html import escape

import pandas as pd

from causalnb.output.display import footnotes, table_html
from causalnb.output.methods import assumptions, methods, statements
from causalnb.plots.style import png
from causalnb.results.base import Result
from causalnb.results.direction import Direction
from causalnb.results.graph import CausalGraph

REPORT_ROWS = 2000
REPORT_PAIRS = 20

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff;
       max-width: 60rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.45rem; line-height: 1.3; }
h2 { font-size: 1.15rem; margin-top: 2rem; border-bottom: 1px solid #ccc; }
h3 { font-size: 1rem; margin: 1.5rem 0 .3rem; }
img { max-width: 100%; }
.table { overflow: auto; max-height: 32rem; margin: .5rem 0; }
table { border-collapse: collapse; font-size: 13px; }
th, td { padding: .2rem .7rem; border-bottom: 1px solid #e4e4e4; vertical-align: top; }
th { position: sticky; top: 0; background: #f3f5f7; }
.aside { color: #555; font-size: 13px; }
@media print { .table { max-height: none; overflow: visible; } img { break-inside: avoid; } }
"""
_EDGE_KEY = (
    "Confidence is the calibrated chance that an arrow points the right way, and is empty where "
    "the method has none. Stability is the arrow's share of resamples: a rule can be stable and "
    "wrong. An edge that is not directed is a link whose direction the data leave open."
)


def facts(result: Result) -> pd.DataFrame:
    """How a result came about, as a table of `item` and `value`."""
    rows = [("summary", result.summary()), ("analysis", f"causalnb.{result.record.analysis}")]
    rows += [
        (name, "; ".join(statements(value)) or str(value)) for name, value in result.options.items()
    ]
    rows += [("seed", str(result.seed)), ("samples", str(result.n)), ("version", result.version)]
    rows += [("note", note) for note in (*result.caveats(), *result.notes)]
    return pd.DataFrame(rows, columns=["item", "value"])


def report(result: Result) -> str:
    """The page. It has no script, and loads nothing from elsewhere."""
    paragraph, references = methods(result)
    settings = facts(result).query("item not in ('summary', 'note')")
    sections = [
        f"<h1>{escape(result.summary())}</h1>",
        *(f"<p>{escape(line)}</p>" for line in result.caveats()),
        _picture(result),
        *_evidence(result),
        "<h2>Assumptions</h2>",
        _list(assumptions(result)),
        "<h2>Methods</h2>",
        f"<p>{escape(paragraph)}</p>",
        _list(references, "ol"),
        "<h2>Data and settings</h2>",
        _list([*filter(None, [result.reading]), *footnotes(result)]),
        _table(settings),
        *_section("Left out", result.dropped),
    ]
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n"
        f"<title>{escape(result.summary())}</title><style>{_STYLE}</style></head>\n"
        "<body><main>\n" + "\n".join(sections) + "\n</main></body></html>\n"
    )


def _evidence(result: Result) -> list[str]:
    if isinstance(result, Direction):
        names = ("score", "probability", "p_value", "strength", "stability")
        figures = pd.DataFrame([{name: float(getattr(result, name)) for name in names}])
        sides = f"Score and probability are for {result.x} → {result.y}."
        return [
            "<h2>Evidence</h2>",
            _table(figures),
            f'<p class="aside">{escape(sides)}</p>',
            _table(result.evidence),
            *_section("Columns that carry the dependence", _carriers(result)),
        ]
    if not isinstance(result, CausalGraph):
        more = [part for each in result.tables().items() for part in _section(*each)]
        return ["<h2>Results</h2>", _table(result.main_table()), *more]
    edges = result.edges.sort_values("strength", ascending=False, kind="stable")
    parts = [
        "<h2>Edges and their evidence</h2>",
        _table(edges),
        f'<p class="aside">{_EDGE_KEY}</p>',
    ]
    pairs = {frozenset((pair.x, pair.y)): pair for pair in result.pairs}
    for edge in edges.head(REPORT_PAIRS).itertuples():
        if pair := pairs.get(frozenset((str(edge.source), str(edge.target)))):
            title = f"{edge.source} {'→' if edge.directed else '—'} {edge.target}"
            parts += [f"<h3>{escape(title)}</h3>", f"<p>{escape(str(edge.evidence))}</p>"]
            parts += ['<p class="aside">The two blocks on their own:</p>', _picture(pair)]
            parts.append(_table(_carriers(pair)))
    return parts + _section("Pairs without an edge", result.removed)


def _carriers(pair: Direction) -> pd.DataFrame:
    return pair.columns.rename(columns={"x": pair.x, "y": pair.y})


def _section(title: str, table: pd.DataFrame) -> list[str]:
    return [f"<h3>{title}</h3>", _table(table)] if len(table) else []


def _table(table: pd.DataFrame) -> str:
    return f'<div class="table">{table_html(table, REPORT_ROWS)}</div>' if len(table) else ""


def _list(lines: list[str], tag: str = "ul") -> str:
    return f"<{tag}>{''.join(f'<li>{escape(line)}</li>' for line in lines)}</{tag}>"


def _picture(result: Result) -> str:
    figure = result.plot()
    content = base64.b64encode(png(figure, 2)).decode()
    width = round(figure.get_figwidth() * figure.dpi)
    alt = escape(result.summary())
    return f'<img src="data:image/png;base64,{content}" width="{width}" alt="{alt}">'
