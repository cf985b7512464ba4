"""``sondecast demo``."""

import webbrowser
from contextlib import suppress
from functools import partial

import click

from sondecast.cli._console import Console
from sondecast.cli._options import user_path


@click.command()
@click.option("--output", default="demo", show_default=True, metavar="D", help="Where to write.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="Then serve the page on this port of this machine, until Ctrl-C.",
)
@click.option("--no-open", is_flag=True, help="Do not open a browser.")
def command(output: str, port: int | None, no_open: bool) -> None:
    """Build forecasts of made-up weather, offline, and draw their windgrams.

    The real client fetches real GRIB from imitation providers on this machine.

    \b
    Example:
      sondecast demo
    """
    from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

    from sondecast.demo import make_demo

    folder = user_path(output)
    if port is None:
        _show(make_demo(folder, Console()).resolve().as_uri(), output, no_open)
        return
    handler = partial(SimpleHTTPRequestHandler, directory=str(folder))
    # The port is taken first, so that a busy one is known before the work.
    with ThreadingHTTPServer(("127.0.0.1", port), handler) as server:
        make_demo(folder, Console())
        _show(f"http://127.0.0.1:{server.server_port}/", output, no_open)
        with suppress(KeyboardInterrupt):
            server.serve_forever()


def _show(address: str, output: str, no_open: bool) -> None:
    click.echo(f"\nThe windgrams are at {address}\nNext, in {output}: sondecast today --days 3")
    if not no_open:
        webbrowser.open(address)
