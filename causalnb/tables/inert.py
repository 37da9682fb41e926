"""Keeping labels from running as a spreadsheet's formulas."""

import re
from typing import Any

_FORMULA = re.compile(r"'*\s*[=+@-](?![\d.]*$)")


def as_inert(cell: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets the apostrophe that marks it as text."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def from_inert(text: str) -> str:
    """Undo `as_inert`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
