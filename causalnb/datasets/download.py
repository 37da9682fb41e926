"""Public data files, downloaded once from pinned addresses and checked against their checksums."""

import csv
import os
from functools import cache
from importlib.resources import files
from pathlib import Path

from causalnb.errors import InputError, brief_interrupt

_HOST = "https://raw.githubusercontent.com"
_RETRIES = 2


class DataUnavailable(InputError):
    """A public data file is neither in the cache nor reachable."""


@cache
def _registry() -> dict[str, dict[str, str]]:
    with files(__package__).joinpath("registry.csv").open(encoding="utf-8") as lines:
        return {row["name"]: row for row in csv.DictReader(lines)}


@brief_interrupt()
def fetch(name: str) -> Path:
    """The local copy of a registered file, such as ``"nutrimouse/gene.csv"``.

    The cache is the folder in the environment variable CAUSALNB_DATA, or else the user's own.
    """
    import pooch

    entry = _registry()[name]
    cache = os.path.expandvars(os.environ.get("CAUSALNB_DATA") or pooch.os_cache("causalnb"))
    path = Path(cache).expanduser() / name
    if path.is_file() and pooch.file_hash(str(path)) == entry["sha256"]:
        return path
    url = f"{_HOST}/{entry['source']}"
    log = pooch.get_logger()
    was_off, log.disabled = log.disabled, True  # it would tell of every file and every retry
    try:
        pooch.create(
            path.parent,
            base_url="",
            registry={path.name: entry["sha256"]},
            urls={path.name: url},
            retry_if_failed=_RETRIES,
        ).fetch(path.name)
    except (OSError, ValueError) as error:
        state = f"{path} has other bytes than expected" if path.exists() else name
        cause = "it could not be downloaded; when online, try again"
        if type(error) is ValueError:  # pooch's word for a wrong checksum
            cause = "the download had other bytes than expected, as from a login page; try again"
        elif isinstance(error, PermissionError | NotADirectoryError | FileExistsError):
            cause = "its folder cannot be written; set CAUSALNB_DATA to another"
        raise DataUnavailable(f"{state}: {cause}, or save {url} as {path}") from error
    finally:
        log.disabled = was_off
    return path
