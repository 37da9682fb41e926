"""Bringing what earlier versions of the format stored up to date."""

import re
from typing import Any

from causalnb.tables.steps import Step

_PREPARATION_IN_VERSION_1 = re.compile(r"^Adjusted for|log-ratios|log-transformed|^Repeated")


def migrated(name: str, fields: dict[str, Any]) -> dict[str, Any]:
    """The fields of a stored object of the class `name`, as that class takes them today."""
    if name == "Record" and "steps" not in fields:  # version 1 had only the sentences
        notes = filter(_PREPARATION_IN_VERSION_1.search, fields["notes"])
        return fields | {"steps": tuple(Step.of("noted", text=note) for note in notes)}
    if name == "CausalGraph" and "node_kind" not in fields:  # before version 3
        of_blocks = fields["record"].analysis == "block_graph"
        return fields | {"node_kind": "block" if of_blocks else "gene"}
    return fields
