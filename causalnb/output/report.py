"""One HTML file with a result, its evidence, its assumptions and its methods."""

import base64
from html import escape
from typing import TYPE_CHECKING

import pandas as pd

from causalnb.output.display import footnotes, table_html
from causalnb.output.methods import assumptions, methods, statements
from causalnb.plots.style import png
from causalnb.results.base import Result, Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure

REPORT_ROWS = 2000

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff;
       max-width: 60rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.45rem; line-height: 1.3; }
h2 { font-size: 1.15rem; margin-top: 2rem; border-bottom: 1px solid #ccc; }
img { max-width: 100%; }
.table { overflow: auto; max-height: 32rem; margin: .5rem 0; }
table { border-collapse: collapse; font-size: 13px; }
th, td { padding: .2rem .7rem; border-bottom: 1px solid #e4e4e4; vertical-align: top; }
th { position: sticky; top: 0; background: #f3f5f7; }
@media print { .table { max-height: none; overflow: visible; } img { break-inside: avoid; } }
"""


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
        _picture(result.plot(), result.summary()),
        *map(_section, result.sections()),
        "<h2>Assumptions</h2>",
        _list(assumptions(result)),
        "<h2>Methods</h2>",
        f"<p>{escape(paragraph)}</p>",
        _list(references, "ol"),
        "<h2>Data and settings</h2>",
        _list([*filter(None, [result.reading]), *footnotes(result)]),
        _table(settings),
        _section(Section("Left out", table=result.dropped)) if len(result.dropped) else "",
    ]
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n"
        f"<title>{escape(result.summary())}</title><style>{_STYLE}</style></head>\n"
        "<body><main>\n" + "\n".join(sections) + "\n</main></body></html>\n"
    )


def _section(part: Section) -> str:
    return "".join(
        [
            f"<h2>{escape(part.title)}</h2>" if part.title else "",
            f"<p>{escape(part.text)}</p>" if part.text else "",
            _picture(part.picture(), part.title) if part.picture else "",
            "" if part.table is None else _table(part.table),
        ]
    )


def _table(table: pd.DataFrame) -> str:
    return f'<div class="table">{table_html(table, REPORT_ROWS)}</div>' if len(table) else ""


def _list(lines: list[str], tag: str = "ul") -> str:
    return f"<{tag}>{''.join(f'<li>{escape(line)}</li>' for line in lines)}</{tag}>"


def _picture(figure: "Figure", alt: str) -> str:
    content = base64.b64encode(png(figure, 2)).decode()
    width = round(figure.get_figwidth() * figure.dpi)
    return f'<img src="data:image/png;base64,{content}" width="{width}" alt="{escape(alt)}">'
