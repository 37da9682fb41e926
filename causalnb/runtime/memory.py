"""Refusing work that cannot fit in memory, before it starts."""

from pathlib import Path

import psutil

from causalnb.errors import InputError

_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def available_bytes() -> int:
    """Free memory, or what a container's or the process's own limit leaves, if that is less."""
    process = psutil.Process()
    used = process.memory_info()
    room = [psutil.virtual_memory().available]
    for path in map(Path, _CGROUP_LIMITS):
        if path.exists() and (limit := path.read_text().strip()).isdigit():
            room.append(int(limit) - used.rss)
    if hasattr(psutil, "RLIMIT_AS") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        room.append(cap - used.vms)
    return max(0, min(room))


def require_memory(needed: float, job: str, advice: str) -> None:
    """Raise an InputError with the estimate if `job` needs more bytes than there are."""
    if needed > 50e6 and needed > (free := available_bytes()):
        raise InputError(
            f"{job} needs about {needed / 1e9:,.1f} GB of memory "
            f"and {free / 1e9:,.1f} GB is free; {advice}"
        )
