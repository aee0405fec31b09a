"""Serves the pages from a thread, beside the daemon or alone."""

import socket
import ssl
import threading
from ipaddress import ip_address
from typing import Self

import uvicorn
from fastapi import FastAPI

from weldwatch.config.web import WebSettings
from weldwatch.errors import SettingsError


def check_tls(settings: WebSettings) -> None:
    """Refuses a certificate that does not load, and an address where passwords would cross the network in the clear."""
    if settings.web_certificate:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(settings.web_certificate, settings.web_key, "")
        except OSError as error:
            raise SettingsError(
                f"cannot load the certificate {settings.web_certificate} or its key: {error.strerror}. "
                "Check web_certificate and web_key"
            ) from None
    elif not settings.web_proxies and not _is_loopback(settings.web_host):
        raise SettingsError(
            f"the pages are not served on {settings.web_host}, where passwords would cross the network in the clear. "
            "Set web_certificate and web_key, or list the TLS proxy in front of them in web_proxies"
        )


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class WebServer:
    """Holds its port from the moment it is made, and answers while used as a context manager."""

    def __init__(self, app: FastAPI, settings: WebSettings) -> None:
        check_tls(settings)
        host, port = settings.web_host, settings.web_port
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            self._socket = socket.create_server((host, port), family=family)
        except OSError as error:
            raise SettingsError(
                f"cannot serve the pages on {host} port {port}: {error.strerror}; set web_host or web_port"
            ) from None
        # Inherited by each connection. Without it, a small answer can wait 40 ms for an acknowledgement.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port: int = self._socket.getsockname()[1]
        self.url = settings.model_copy(update={"web_port": self.port}).base_url
        self._server = uvicorn.Server(
            uvicorn.Config(
                app,
                log_config=None,
                log_level="warning",
                access_log=False,
                server_header=False,
                ws="none",
                ssl_certfile=settings.web_certificate,
                ssl_keyfile=settings.web_key if settings.web_certificate else None,
                forwarded_allow_ips=["127.0.0.1", "::1", *map(str, settings.web_proxies)],
                timeout_graceful_shutdown=3,
            )
        )
        self._thread = threading.Thread(target=self._run, name="web", daemon=True)
        self._ended = threading.Event()

    def _run(self) -> None:
        try:
            self._server.run([self._socket])
        finally:
            self._ended.set()

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.should_exit = True
        self._thread.join()
        self._socket.close()

    def wait(self) -> None:
        # After Ctrl-C has interrupted a join, Python 3.11 takes the thread for ended, and would exit under it.
        self._ended.wait()
