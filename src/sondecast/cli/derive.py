"""``sondecast derive``."""

import re
from typing import TYPE_CHECKING

import click

from sondecast.cli._options import physics_option, user_path
from sondecast.errors import InputError

if TYPE_CHECKING:
    from sondecast.contract.versions import Version
    from sondecast.physics.thermals import Physics


@click.command()
@click.argument("source", metavar="SOURCE.json")
@click.option(
    "--model",
    default="synthetic",
    show_default=True,
    metavar="SLUG",
    help="The model to name in the profile.",
)
@click.option(
    "--contract", type=click.Choice((1, 2)), help="Version of the document.  [default: 2]"
)
@physics_option
def command(source: str, model: str, contract: "Version | None", physics: "Physics") -> None:
    """Derive a profile from one site's raw hours, and print it.

    \b
    Example:
      sondecast derive ridge.source.json --physics classic > ridge.json
    """
    from sondecast.contract.profile import SLUG_PATTERN
    from sondecast.contract.versions import LATEST_VERSION
    from sondecast.feeds import MODEL_FEEDS
    from sondecast.harvest.forecast import declared_semantics
    from sondecast.soaring.source import LIMIT_BYTES, derive_profile, read_source
    from sondecast.store import read_input

    if not re.fullmatch(SLUG_PATTERN, model):
        raise InputError(
            f"the model {model!r} is not a slug of lower-case letters, digits and hyphens"
        )
    content = read_input(user_path(source), LIMIT_BYTES)
    try:
        hours = read_source(content)
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    meanings = declared_semantics(MODEL_FEEDS[model]) if model in MODEL_FEEDS else None
    click.echo(
        derive_profile(hours, model, meanings, contract or LATEST_VERSION, physics), nl=False
    )
