"""What kind of file system a folder is on."""

import re
from pathlib import Path

import psutil

_NETWORK_TYPES = re.compile(
    r"nfs4?|cifs|smb\w*|9p|afs|ceph|glusterfs|lustre|gpfs|beegfs|sshfs|rclone|s3fs|gcsfuse|davfs|vboxsf"
)


def filesystem_type(path: Path) -> str:
    """Such as ext4 or nfs4. The path need not exist yet."""
    real = path.resolve()
    above = [mount for mount in psutil.disk_partitions(all=True) if real.is_relative_to(mount.mountpoint)]
    # Of several mounts on one folder, such as autofs and then nfs, the last is the one in use.
    above.sort(key=lambda mount: len(mount.mountpoint))
    return above[-1].fstype.removeprefix("fuse.") if above else "unknown"


def is_network(path: Path) -> bool:
    return bool(_NETWORK_TYPES.fullmatch(filesystem_type(path)))
