"""`weldwatch serve`"""

import contextlib
import signal
import sys
from typing import Annotated

import typer

from weldwatch.cli.options import ConfigOption, DataOption

app = typer.Typer()


@app.command()
def serve(
    data: DataOption = None,
    config: ConfigOption = None,
    host: Annotated[str | None, typer.Option(help="Address to listen on. Default: this machine only.")] = None,
    port: Annotated[int | None, typer.Option(metavar="N", help="Port to listen on. 0 picks a free one.")] = None,
) -> None:
    """Serve the review pages and the API, without inspecting films."""
    from weldwatch.config import load_settings
    from weldwatch.service.logs import configure_logs
    from weldwatch.store.database import open_database
    from weldwatch.web.app import create_app
    from weldwatch.web.server import WebServer

    settings = load_settings(config, data=data, web_host=host, web_port=port)
    configure_logs(settings)
    server = WebServer(create_app(settings, open_database(settings, create=False)), settings)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), server:
        print(server.url, flush=True)
        print("Serving the pages. Press Ctrl+C to stop.", file=sys.stderr)
        server.wait()
