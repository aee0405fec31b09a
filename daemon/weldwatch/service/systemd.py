"""The one-line messages by which a Type=notify service talks to systemd."""

import os
import socket
from contextlib import suppress


def notify(message: str) -> None:
    """Does nothing when not under systemd."""
    address = os.environ.get("NOTIFY_SOCKET")
    if not address:
        return
    with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
        channel.setblocking(False)
        channel.sendto(message.encode(), "\0" + address[1:] if address.startswith("@") else address)
