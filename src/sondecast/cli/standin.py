"""``sondecast standin``."""

from contextlib import suppress

import click

from sondecast.cli._options import area, user_path


@click.command()
@click.option("--sites", metavar="F", help="Cover these launches.  [default: around 49.3,-117.5]")
@click.option("--bounds", metavar="W,S,E,N", callback=area, help="Or cover this area.")
@click.option("--port", type=click.IntRange(0, 65535), default=8800, show_default=True, metavar="N")
@click.option("--seed", type=int, default=0, metavar="N", help="Other weather.")
@click.option(
    "--latency", type=click.FloatRange(0, 600), default=0, metavar="S", help="Delay each reply."
)
@click.option(
    "--failures",
    type=click.FloatRange(0, 1),
    default=0,
    metavar="SHARE",
    help="Answer this share of downloads with HTTP 503.",
)
def command(
    sites: str | None,
    bounds: tuple[float, float, float, float] | None,
    port: int,
    seed: int,
    latency: float,
    failures: float,
) -> None:
    """Serve imitation providers with made-up weather on this machine, as a --mirror.

    \b
    Example:
      sondecast standin --sites sites.json --latency 0.1 --failures 0.1
      sondecast build --all --mirror http://127.0.0.1:8800 --output trial --state trial-state
    """
    from sondecast.sites import read_sites
    from sondecast.standin import KOOTENAYS, Area, Server, StandIn, faults

    if sites and bounds:
        raise click.UsageError("give --sites or --bounds, not both")
    area = Area(*bounds) if bounds else KOOTENAYS
    if sites:
        launches = read_sites(user_path(sites))
        lats, lons = [s.latitude for s in launches], [s.longitude for s in launches]
        area = Area(min(lons), min(lats), max(lons), max(lats))
    with Server(StandIn(area, seed=seed).resolve, port) as server, suppress(KeyboardInterrupt):
        server.inject(faults.slow(latency), method=None)
        server.inject(faults.sometimes(failures, faults.status(503), seed))
        click.echo(f"Serving synthetic weather at {server.url} until Ctrl-C.")
        while not server.closing.wait(60):
            server.requests.clear()
