"""Panels: an analysis from controls, for people who write no Python."""

from collections.abc import Mapping
from typing import Any

from causalnb.errors import unknown

PANELS = ("blocks", "network", "sweep")


def open_panel(
    kind: str,
    arguments: Mapping[str, Any],
    options: Mapping[str, Any],
    namespace: dict[str, Any],
    option_code: Mapping[str, str] | None = None,
) -> Any:
    """Make a panel, and start its analysis if the arguments are enough for one.

    `arguments` maps the source text of each positional expression to its value, and
    `option_code` an option's name to its source text; "Show code" quotes both. The panel offers
    the tables in `namespace`, and adds uploads to it.
    """
    if kind not in PANELS:
        raise unknown("panel", kind, PANELS)
    from causalnb.jupyter.panels.blocks import BlocksPanel
    from causalnb.jupyter.panels.network import NetworkPanel
    from causalnb.jupyter.panels.sources import Sources
    from causalnb.jupyter.panels.sweep import SweepPanel

    sources, code = Sources(namespace), option_code or {}
    given = {name: sources.term_for(value, code.get(name), name) for name, value in options.items()}
    panel = {"blocks": BlocksPanel, "network": NetworkPanel, "sweep": SweepPanel}[kind]
    return panel(
        sources, [sources.term_for(value, text) for text, value in arguments.items()], given
    )
