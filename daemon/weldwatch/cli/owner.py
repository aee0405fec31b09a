"""Keeps root from leaving files in the data folder that the daemon cannot use."""

import os
import pwd
from pathlib import Path


def become_owner_of(folder: Path) -> None:
    """For the rest of the process. Only root changes, and only for a folder that is another user's."""
    if os.geteuid() != 0 or not folder.is_dir() or (owner := folder.stat()).st_uid == 0:
        return
    try:
        user = pwd.getpwuid(owner.st_uid)
        group, groups, home = user.pw_gid, os.getgrouplist(user.pw_name, user.pw_gid), user.pw_dir
    except KeyError:
        # A folder mounted into a container has an owner with no account there.
        group, groups, home = owner.st_gid, [], str(folder.absolute())
    os.setgroups(groups)
    os.setgid(group)
    os.setuid(owner.st_uid)
    # Libraries keep their caches there.
    os.environ["HOME"] = home
