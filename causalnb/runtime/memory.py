"""Refusing work that cannot fit in memory, before it starts."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from causalnb.errors import InputError

_MEMBERSHIP, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
#: By the controller's name in versions 2 and 1: the limit, the use, and the cache within that.
_FILES = {
    "": ("memory.max", "memory.current", "(?:in)?active_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_(?:in)?active_file"),
}


def available_bytes() -> int:
    """Free memory, or what a job's or the process's own limit leaves, if that is less."""
    process = psutil.Process()
    room = [psutil.virtual_memory().available, *_cgroup_room()]
    if hasattr(psutil, "RLIMIT_AS") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        room.append(cap - process.memory_info().vms)
    return max(0, min(room))


def _cgroup_room() -> Iterator[int]:
    """What is left in this process's control group and in each above it: SLURM limits the job's."""
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controllers, group = line.split(":", 2)
        for controller in _FILES.keys() & controllers.split(","):
            own, (limit, use, cache) = Path(group.lstrip("/")), _FILES[controller]
            for folder in (_CGROUPS / controller / each for each in (own, *own.parents)):
                with suppress(OSError, ValueError):  # no such group here, or no limit
                    room = int((folder / limit).read_text()) - int((folder / use).read_text())
                    cached = re.findall(
                        rf"(?m)^{cache} (\d+)", (folder / "memory.stat").read_text()
                    )
                    yield room + sum(map(int, cached))


def require_memory(needed: float, job: str, advice: str) -> None:
    """Raise an InputError with the estimate if `job` needs more bytes than there are."""
    if needed > 50e6 and needed > (free := available_bytes()):
        raise InputError(
            f"{job} needs about {needed / 1e9:,.1f} GB of memory "
            f"and {free / 1e9:,.1f} GB is free; {advice}"
        )
