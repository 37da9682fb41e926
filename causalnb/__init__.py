"""Ask what drives what in observational data.

Public names are imported on first use, so that ``import causalnb`` costs nothing.
"""

from typing import Any

from causalnb import analyses
from causalnb.errors import InputError, load_module
from causalnb.version import __version__

_HOMES = {
    "evaluate": "results.evaluate",
    "sweep": "sweeps.sweep",
    "dcor": "measures.distance",
    "dcor_test": "measures.distance",
    "dcor_matrix": "measures.distance",
    "partial_dcor": "measures.distance",
    "DRBM": "measures.drbm",
    "mutual_information": "measures.information",
    "interaction_information": "measures.information",
    "aracne": "networks.published.skeletons",
    "clr": "networks.published.skeletons",
    "mrnet": "networks.published.skeletons",
    "mrnetb": "networks.published.skeletons",
    "read_table": "tables.read",
    "Table": "tables.choice",
    "Knowledge": "tables.knowledge",
    "load": "output.store",
    "Sweep": "results.sweep",
    "load_ipython_extension": "jupyter.magics",
}

_PACKAGES = ("datasets", "replications")

for _home in reversed(analyses.HOMES.values()):
    _HOMES |= dict.fromkeys((_home.function, _home.result), _home.module)

__all__ = ["InputError", "__version__", *_PACKAGES, *_HOMES]


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return load_module(f"causalnb.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'causalnb' has no attribute {name!r}")
    globals()[name] = found = getattr(load_module(f"causalnb.{_HOMES[name]}"), name)
    return found


def __dir__() -> list[str]:
    return sorted(__all__)
