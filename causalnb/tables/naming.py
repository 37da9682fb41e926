"""What a table calls itself."""

import os
from pathlib import PureWindowsPath
from typing import Any

import pandas as pd


def stem(path: str | os.PathLike[str]) -> str:
    """What to call the table in a file, whichever slashes its path has."""
    return PureWindowsPath(path).name.partition(".")[0]


def own_name(table: Any) -> str | None:
    """The name of a file or of a Series."""
    if isinstance(table, str | os.PathLike):
        return stem(table)
    return table.name if isinstance(table, pd.Series) and isinstance(table.name, str) else None
