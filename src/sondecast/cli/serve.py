"""``sondecast serve``."""

import signal
import threading

import click

from sondecast.cli._service import service_options, settings_from, web_options


@click.command()
@service_options
@web_options
def command(
    config: str | None, output: str | None, state: str | None, port: int, host: str
) -> None:
    """Serve a published tree as the web app and its API, until Ctrl-C.

    It fetches and writes nothing. Open pages follow whatever else publishes to the tree.

    \b
    Example:
      sondecast serve --output data --port 8000
    """
    from pathlib import Path

    from sondecast.errors import InputError
    from sondecast.web.server import serving

    settings = settings_from(config, output, state)
    if "://" not in settings.output and not Path(settings.output).is_dir():
        raise InputError(
            f"there is no folder {settings.output}; run `sondecast build`, "
            "or name the tree that it wrote with --output"
        )
    is_stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: is_stopping.set())
    with serving(settings, host, port) as address:
        click.echo(f"Serving {settings.output} at {address} (Ctrl-C stops)")
        is_stopping.wait()
