"""A result in a notebook: one sentence, a picture and a table."""

import base64
from html import escape

import pandas as pd

from causalnb.errors import listing
from causalnb.plots.style import SCREEN_SCALE, png
from causalnb.results.base import Result

SHOWN_ROWS = 15
_UNFOLDED = 3  # sentences: the join, and two tables
# Notebooks would typeset whatever stands between two dollar signs.
_NO_MATH = "tex2jax_ignore mathjax_ignore"


def text_html(text: object) -> str:
    """Users' text as HTML that shows it unchanged."""
    return escape(str(text)).replace("$", "<span>$</span>")


def table_html(table: pd.DataFrame, rows: int = SHOWN_ROWS) -> str:
    """The first `rows` rows of a table, with a count of the rest."""

    def cell(value: object) -> str:
        if isinstance(value, float):
            return "<td></td>" if pd.isna(value) else f"<td>{value:.3g}</td>"
        return f'<td style="text-align:left">{text_html("" if value is None else value)}</td>'

    head = "".join(f'<th style="text-align:left">{text_html(label)}</th>' for label in table)
    lines = table.head(rows).itertuples(index=False)
    body = "".join(f"<tr>{''.join(map(cell, line))}</tr>" for line in lines)
    rest = f"<p>… and {len(table) - rows:,} more rows</p>" if len(table) > rows else ""
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{rest}"


def fold(title: str, html: str) -> str:
    """HTML that shows only once its title is clicked."""
    return f"<details><summary>{text_html(title)}</summary>{html}</details>"


def footnotes(result: Result) -> list[str]:
    """The notes of a result but its `reading`, and what it left out, a sentence each."""
    dropped = result.dropped
    dropped["reason"] = dropped["reason"].replace("^a duplicate of .*", "a duplicate", regex=True)
    reading = {str(step) for step in result.record.steps if step.is_reading}
    lines = [note for note in result.notes if note not in reading]
    for (block, kind, reason), group in dropped.groupby(["block", "kind", "reason"]):
        what = f"{len(group):,} {kind}{'s' * (len(group) > 1)}"
        lines.append(f"{block}: {what} left out ({reason}): {listing(group['label'], 3)}.")
    return lines


def asides_html(result: Result) -> str:
    """What follows the main table."""
    return "".join(
        f"<p>{text_html(part.text)}</p>{'' if part.table is None else table_html(part.table)}"
        for part in result.asides()
    )


def _reading_html(result: Result) -> str:
    """How the tables were read. Of many, those after the first two are behind a fold."""
    lines = [text_html(step) for step in result.record.steps if step.is_reading]
    if len(lines) <= _UNFOLDED + 1:
        return f"<p>{' '.join(lines)}</p>"
    shown, folded = " ".join(lines[:_UNFOLDED]), "<br>".join(lines[_UNFOLDED:])
    return f"<p>{shown}</p>{fold('The other tables', folded)}"


def as_html(result: Result) -> str:
    """The whole display."""
    figure = result.plot()
    width = round(figure.get_figwidth() * figure.dpi)
    picture = base64.b64encode(png(figure, SCREEN_SCALE)).decode()
    table = table_html(main) if len(main := result.main_table()) else ""
    if result.folded:
        table = fold(result.folded, table)
    notes = "".join(f"<li>{text_html(line)}</li>" for line in footnotes(result))
    caveats = "".join(f"<p>{text_html(line)}</p>" for line in result.caveats())
    return (
        f'<div class="causalnb-result {_NO_MATH}"><p><b>{text_html(result.summary())}</b></p>'
        f'{caveats}<div style="font-size:90%">{_reading_html(result)}</div>'
        f'<img src="data:image/png;base64,{picture}" alt="{escape(result.summary())}" '
        f'width="{width}" style="max-width:100%">'
        f"{table}{asides_html(result)}"
        f'<ul style="font-size:90%;opacity:.8">{notes}</ul></div>'
    )
