"""The tables that known tools write, each as one row of data.

The patterns are regular expressions. A signature is looked for in the head of the file, with tabs
between its cells. Its first line has the column names, and the data start below its last.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from causalnb.errors import InputError, listing, unknown
from causalnb.tables.formats.grid import Grid, Row
from causalnb.tables.formats.numbers import as_text


class Layout(NamedTuple):
    """Where one tool puts what."""

    tool: str
    signature: str
    samples: str = "rows"  # or "columns"
    labels: str = ".*"  # the first column of such a name labels the rows
    after: str = ""  # the data start after this column; by default after the labels
    data: tuple[str, ...] = ("(.+)",)  # names of data columns: the first pattern that any has
    skip: str = ""  # labels of rows that are no data
    flags: str = ""  # columns in which a + marks such rows
    missing: tuple[str, ...] = ()  # how it writes a gap
    long: bool = False  # a row per sample and feature; its data are a code, a name and a value
    refusal: str = ""  # the next step, for a table that cannot be read


_RANKS = {word: word[0] for word in ("kingdom", "phylum", "class", "order", "family", "genus")}
_RANKS |= {"kingdom": "kd", "species": "s", "strain": "t"}
_OLINK_CONTROLS = r"(?i)(control|neg|pos|ipc|plate|sample)[ _-]?(sample|ctrl|control).*|IPC.*"
_OLINK_ASSAYS = r"(?!Plate ?ID|QC.|.*\b(?:Ctrl|[Cc]ontrol)\b)(.+)"
# fmt: off
LAYOUTS = (
    Layout("HUMAnN", r"# ?(Pathway|Gene Family).*\t", "columns",
           data=(r"(.+?)(?:_(?:Abundance|Coverage)(?:[-.]\w+)?)?",),
           skip=r"(READS_)?UN(MAPPED|INTEGRATED|GROUPED)|.*\|.*"),
    Layout("Bracken", r"name\ttaxonomy_id\ttaxonomy_lvl\tkraken",
           refusal="it holds one sample; merge the samples with combine_bracken_outputs.py"),
    Layout("Bracken", r"name\ttaxonomy_id\ttaxonomy_lvl\t", "columns",
           data=("(.+)_num", "(.+)_frac")),
    Layout("QIIME level", r"index\t([kd]__|Unassigned;)", data=(r"([kd]__.*|.*;__)",)),
    Layout("mothur", r"label\tGroup\tnum[A-Za-z]+\t", labels="Group", after="num.*"),
    Layout("MaxQuant", r"(.*\t)?Majority protein IDs\t|Protein IDs\t", "columns",
           labels="(Majority p|P)rotein IDs",
           data=("LFQ intensity (.+)", r"Reporter intensity corrected (\d+ .+)",
                 r"Reporter intensity corrected (.+)", "Intensity (.+)", "iBAQ (?!peptides)(.+)"),
           skip="(REV|CON)__.*", flags="Reverse|(Potential c|C)ontaminant|Only identified by site",
           missing=("0",)),
    Layout("MaxQuant", r".*\tLeading (razor )?proteins?\t",
           refusal="it lists peptides or sites; read proteinGroups.txt"),
    Layout("MetaboAnalyst", r"(?i:samples?|name|)\t.*\n(?i:label|class|group)s?\t", "columns"),
    Layout("Olink", r"Assay\t.*(\n(?i:Uniprot ?ID|Olink ?ID|Unit)\t.*)+", data=(_OLINK_ASSAYS,),
           skip=f"{_OLINK_CONTROLS}|.*LOD|[LU]LOQ|Missing Data.*|Normali[sz]ation|Assay warning",
           missing=("No Data",)),
    Layout("Olink", r"(?=.*\bOlinkID\b)(?=.*\bAssay\b)(?=.*\bNPX\b).*\bSample_?ID\b",
           labels="Sample_?ID", data=("(OlinkID|Assay|NPX)",), skip=_OLINK_CONTROLS,
           long=True),
    Layout("Nightingale", r"(.*\t)?(?i:sample.id)\t.*(\n.*){0,3}\n(.*\t)?Success %\t",
           labels="(?i)sample.id", missing=("TAG", "NDEF")),
    Layout("Metabolon", r"PARENT_SAMPLE_NAME\t\d+\t\d+"),
    Layout("Metabolon", r"\t+(PARENT.)?SAMPLE.NAME\t(.*\n)+(.*\t)?BIOCHEMICAL\t", "columns",
           labels="BIOCHEMICAL", after="(PARENT.)?SAMPLE.NAME"),
    Layout("PLINK", r"FID\tIID\tPAT\tMAT\tSEX\tPHENOTYPE\t", labels="IID", after="PHENOTYPE"),
    Layout("PLINK", r"(#?FID\t|#)IID\t", labels="#?IID", data=("(?!(?:SID|PAT|MAT)$)(.+)",),
           missing=("-9",)),
)
# fmt: on


def recognise(head: list[Row]) -> tuple[Layout, list[str], int] | None:
    """The layout of a known tool, its column names, and the line after which its data start."""
    lines = ("\t".join(" ".join(cell.split()) for cell in row[:200]) for _, row in head[:40])
    text = "\n".join(lines)
    for layout in LAYOUTS:
        if match := re.search(f"(?m)^(?:{layout.signature})", text):
            if layout.refusal:
                raise InputError(f"this {layout.tool} table cannot be read: {layout.refusal}")
            (_, top), (line, bottom) = (head[text.count("\n", 0, at)] for at in match.span())
            below = [*bottom, *[""] * len(top)] if layout.samples == "columns" else top
            names = [as_text(a) or as_text(b) for a, b in zip(top, below, strict=False)]
            return layout, names, line
    return None


def select(
    layout: Layout, grid: Grid, names: list[str], ids: Sequence[str], notes: list[str]
) -> tuple[Grid, list[str]]:
    """The labels and the data of a tool's table, and their names."""

    def places(pattern: str) -> list[int]:
        return [at for at, name in enumerate(names) if pattern and re.fullmatch(pattern, name)]

    own = places(layout.labels)[0]
    labels = next((names.index(name) for name in ids if name in names), own)
    start = 0 if layout.long else 1 + max([own, *places(layout.after)[:1]])
    for pattern in layout.data:
        found = {at: re.fullmatch(pattern, names[at]) for at in range(start, len(names))}
        if data := {at: match[1] for at, match in found.items() if match and at != labels}:
            break
    skipped = grid.matches(own, layout.skip or "$.")
    for at in places(layout.flags):
        skipped = skipped | grid.matches(at, r"\+")
    if not data or skipped.all():
        raise InputError(f"it is a {layout.tool} table without measured values for each sample")
    notes.append(f"Read as a table of {layout.tool}.")
    if others := [x for at, x in enumerate(names) if x and at not in data and at != labels]:
        notes.append(f"Left out as annotation: {listing(others)}.")
    if skipped.any():
        gone = listing(grid.columns(own).filter(skipped).unique().to_pylist())
        notes.append(f"Left out as totals, strata, controls or contaminants: {gone}.")
    grid = grid.take(np.flatnonzero(~skipped), [labels, *data])
    gaps = np.array(pc.is_in(grid.cells, pa.array(layout.missing, pa.string())))
    gaps[: len(grid.lines)] = False
    if gaps.any():
        notes.append(f"Read {listing(layout.missing)} as missing, in {gaps.sum():,} cell(s).")
        grid = grid._replace(cells=pc.if_else(gaps, "", grid.cells))
    return grid, [names[labels], *data.values()]


def widened(frame: pd.DataFrame) -> pd.DataFrame:
    """Olink's long table with a column per assay. An assay on two panels has two codes."""
    sample, names = frame.columns[0], frame.groupby("OlinkID", sort=False)["Assay"].first()
    if (twice := frame.duplicated([sample, "OlinkID"])).any():
        repeated = listing(frame.loc[twice, sample].unique())
        raise InputError(f"sample IDs are repeated in this Olink table: {repeated}; keep one run")
    wide = frame.pivot(index=sample, columns="OlinkID", values="NPX")
    return wide[names.index].set_axis(names.tolist(), axis="columns").reset_index()


def one_rank(frame: pd.DataFrame, rank: str | None, notes: list[str]) -> pd.DataFrame:
    """One rank of a MetaPhlAn profile, in which every clade contains those below it."""
    names = list(map(str, frame.columns.tolist()))
    clades = [name for name in names if name[:3] in ("k__", "d__") and ";" not in name]
    if not any("|" in name for name in clades):
        if rank is not None:
            raise InputError("rank is for MetaPhlAn tables, with clades such as k__A|p__B")
        return frame
    last = {name: name.rsplit("|", 1)[-1] for name in clades}
    ranks = {word: [c for c in clades if last[c][0] in letters] for word, letters in _RANKS.items()}
    totals = {word: frame[some].to_numpy(float).sum() for word, some in ranks.items() if some}
    lost = {word: 1 - total / max(totals.values()) for word, total in totals.items()}
    if rank is not None and rank not in lost:
        raise unknown("rank", rank, lost)
    rank = rank or [w for w in lost if w != "strain" or lost[w] < 0.001 or len(lost) == 1][-1]
    notes.append(f"Kept the {len(ranks[rank])} clades of rank {rank}; rank= gives another.")
    if lost[rank] > 0.001:
        notes.append(f"{lost[rank]:.1%} of the abundance has no {rank}, and is left out.")
    if unplaced := [name for name in names if name.upper() in ("UNKNOWN", "UNCLASSIFIED")]:
        notes.append("Left out the unclassified share.")
    frame = frame.drop(columns=list({*clades, *unplaced} - set(ranks[rank])))
    short = frame.rename(columns=last)
    return short if short.columns.is_unique else frame
