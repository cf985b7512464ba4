"""What the commands of the service have in common."""

import logging
import os
import sys
import threading
import webbrowser
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sondecast.cli._options import config_option, state_option
from sondecast.errors import describe

if TYPE_CHECKING:
    from sondecast.jobs.settings import Settings

log = logging.getLogger(__name__)


def service_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Which service is meant."""
    output = click.option("--output", metavar="D", help="A folder or s3://…  [default: data]")
    return config_option(output(state_option(command)))


def web_options(command: Callable[..., Any]) -> Callable[..., Any]:
    port = click.option(
        "--port",
        type=click.IntRange(0, 65535),
        default=8000,
        show_default=True,
        metavar="N",
        help="0 takes any that is free.",
    )
    host = click.option(
        "--host",
        default="127.0.0.1",
        show_default=True,
        metavar="ADDRESS",
        help="Where to listen. 0.0.0.0 lets other machines in.",
    )
    return port(host(command))


def settings_from(
    config_file: Path | None, output: str | None, state: str | None, mirror: str | None = None
) -> "Settings":
    from sondecast.config import load_config
    from sondecast.jobs.settings import Settings

    return Settings.of(load_config(config_file), output, state, mirror)


def run_with_web(settings: "Settings", host: str, port: int, opens_browser: bool) -> None:
    from sondecast.jobs.job import QUEUES

    @contextmanager
    def web(checked: "Settings") -> Iterator[None]:
        from sondecast.web.server import serving

        with serving(checked, host, port) as address:
            click.echo(f"Serving {checked.output} at {address} (Ctrl-C stops)")
            # With no display, the browser would be one that takes over the terminal.
            has_display = sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & {
                *os.environ
            }
            if opens_browser and has_display:
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
            yield

    work_until_stopped(settings, [*QUEUES], web)


def work_until_stopped(
    settings: "Settings",
    queues: Sequence[str],
    beside: "Callable[[Settings], AbstractContextManager[object]]" = lambda _: nullcontext(),
) -> None:
    """Never returns. ``beside`` runs for as long as the worker does."""
    from sondecast.jobs import service

    is_stopping = service.stop_request()
    service.log_in_lines()
    settings = service.checked(settings, queues)
    try:
        with beside(settings), service.working(settings, queues):
            is_stopping.wait()
            log.info("stopping; the jobs in progress resume at the next start")
    except Exception as error:
        # Any other way out would leave DBOS's threads taking jobs, with no heartbeat.
        click.echo(f"error: {describe(error)}", err=True)
        service.leave(1)
    service.leave(0)
