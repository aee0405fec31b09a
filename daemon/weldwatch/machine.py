"""What this machine offers the process: cores, memory and kinds of file system."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

# Past this, Python's own share of the work holds one process back, and a second worker does better.
_MOST_CORES = 8
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_CGROUP = Path("/sys/fs/cgroup")
_MOUNTS = Path("/proc/self/mountinfo")
_OWN_GROUPS = Path("/proc/self/cgroup")
_NETWORK_TYPES = re.compile(
    r"nfs4?|cifs|smb\w*|9p|afs|ceph|glusterfs|lustre|gpfs|beegfs|sshfs|rclone|s3fs|gcsfuse|davfs|vboxsf"
)


class _Mount(NamedTuple):
    number: str
    place: Path
    filesystem: str


def usable_cores(most: int | None = _MOST_CORES) -> int:
    """The cores that this process may keep busy. A container sees all of its host's, however few it may use."""
    quotas = [*_cgroup_limits("cpu.max"), *_cgroup_limits("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")]
    return math.ceil(min(len(os.sched_getaffinity(0)), most or math.inf, *(quota / period for quota, period in quotas)))


def usable_memory_gb() -> float:
    """The memory of the machine, the container or the systemd unit, whichever is least."""
    import psutil

    limits = [*_cgroup_limits("memory.max"), *_cgroup_limits("memory/memory.limit_in_bytes")]
    return min([psutil.virtual_memory().total, *(limit for (limit,) in limits)]) / 1e9


def reuse_freed_memory() -> None:
    """Has glibc keep freed memory for its next use, in one heap. Each page that it gives back costs a fault later.

    A camera's frame is under the threshold. A huge one is above it, and leaves nothing behind.
    """
    import ctypes

    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)
        mallopt(_M_TRIM_THRESHOLD, 384 * 2**20)
        # An older glibc takes no threshold above 32 MB.
        if not mallopt(_M_MMAP_THRESHOLD, 128 * 2**20):
            mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)


def filesystem_type(path: Path) -> str:
    """Names the file system of a path, such as ext4 or nfs4. The path need not exist yet."""
    real = path.resolve()
    above = [mount for mount in _mounts() if real.is_relative_to(mount.place)]
    # Of several mounts on one folder, such as autofs and then nfs, the last is the one in use.
    above.sort(key=lambda mount: len(mount.place.parts))
    return above[-1].filesystem.removeprefix("fuse.") if above else "unknown"


def mounts_around(folder: str) -> list[str]:
    """The numbers of the mounts above and below a folder. It goes by names alone, so a hung mount cannot block it."""
    return [number for number, place, _ in _mounts() if place.is_relative_to(folder) or place in Path(folder).parents]


def is_network(path: Path) -> bool:
    return bool(_NETWORK_TYPES.fullmatch(filesystem_type(path)))


def _mounts() -> Iterator[_Mount]:
    with suppress(OSError):
        for line in _MOUNTS.read_bytes().splitlines():
            number, _, _, _, place, *rest = os.fsdecode(line).split(" ")
            unescaped = re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), place)
            yield _Mount(number, Path(unescaped), rest[rest.index("-") + 1])


def _cgroup_limits(*files: str) -> Iterator[list[int]]:
    """The numbers in these files, for each group that sets a limit.

    A container's limit is at the top. A unit's is on its own group, or on a slice above it.
    """
    groups = {Path()}
    with suppress(OSError):
        for line in _OWN_GROUPS.read_text().splitlines():
            if line.startswith("0::/"):
                own = Path(line.removeprefix("0::/"))
                groups |= {own, *own.parents}
    for group in groups:
        # No limit is written as "max" or as -1.
        with suppress(OSError, ValueError):
            numbers = [int(word) for file in files for word in (_CGROUP / group / file).read_text().split()]
            if min(numbers) > 0:
                yield numbers
