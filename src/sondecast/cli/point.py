"""``sondecast point``: print the profile of any place on the soaring map."""

import click

from sondecast.cli import option
from sondecast.cli._arguments import chosen_config, place
from sondecast.units import LAND_M


# A southern latitude begins with a minus sign, and is no option.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("where", metavar="LAT,LON", callback=place)
@click.option(
    "--model", metavar="SLUG", help="The model.  [default: the finest that has the place]"
)
@click.option(
    "--height",
    "height_m",
    type=click.IntRange(*LAND_M),
    metavar="M",
    help="A launch's height above sea level. It chooses among the cells around, as in a build.",
)
@option.published
@option.config
def command(where: tuple[float, float], model: str | None, height_m: int | None) -> None:
    """Print the profile of any place on the soaring map.

    It is the JSON document that a launch there would have, so chart can draw it.

    \b
    Examples:
      sondecast point 46.68,7.83 > here.json
      sondecast point -33.9,18.4 --model gfs
    """
    from sondecast.maps.store import MapStore
    from sondecast.soaring.map.kind import THERMALS
    from sondecast.soaring.map.point import read_point

    store = MapStore(THERMALS, chosen_config().output)
    click.echo(read_point(store, store.manifest(), *where, model, height_m).document(), nl=False)
