"""Users' names, made short enough for a figure or a panel."""

import re
import textwrap

_RANK = r"(?:[a-z]{1,2}|D_\d+)?__"
_LINEAGE = re.compile(rf"{_RANK}\w|(?:Root|Bacteria|Archaea|Eukaryota|Fungi|Viruses)\s*[;|.]")
_JOINT = re.compile(r"(?<=[_./])(?=[^\W\d])")  # where a long word may break
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def last_rank(label: str) -> str:
    """A taxon's own name, without its lineage. Any other label stays as it is."""
    if not _LINEAGE.match(label):
        return label
    parts = re.split(r"[;|]" if re.search(r"[;|]", label) else r"\.", label.rstrip(";|"))
    ranks = [re.sub(f"^{_RANK}", "", part.strip()) for part in parts]
    named = [rank for rank in ranks if rank not in ("", "NA", "Other")]
    if len(parts) == 1 or not named:
        return label
    if named[-1] != ranks[-1]:
        return f"{named[-1]} (unclassified)"
    # "uncultured" or "copri" says nothing without the rank above.
    first = max((k for k, rank in enumerate(named) if not rank[0].islower()), default=0)
    return " ".join(dict.fromkeys([named[first], named[-1]]))


def shortened(label: object, longest: int = 40) -> str:
    """A label on one line. If it is too long, its middle goes, since names often differ last."""
    plain = _CONTROL.sub("\ufffd", " ".join(last_rank(str(label)).split()))
    head = (longest - 1) // 2
    return plain if len(plain) <= longest else f"{plain[:head]}…{plain[head + 1 - longest :]}"


def wrapped(label: object, width: int, lines: int = 2) -> str:
    """A label on a few lines, broken between words where it has any."""
    plain = shortened(label, width * lines)
    spaced = re.sub(rf"\S{{{width + 1},}}", lambda word: _JOINT.sub("\t", word[0]), plain)
    rows = textwrap.wrap(spaced, width, expand_tabs=False, replace_whitespace=False)
    if len(rows) > lines:
        step = -(-len(plain) // lines)
        rows = [plain[start : start + step].strip() for start in range(0, len(plain), step)]
    return "\n".join(rows).replace("\t", "")
