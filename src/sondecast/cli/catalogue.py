"""``sondecast catalogue``."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from sondecast.cli._options import config_option, user_path

if TYPE_CHECKING:
    from sondecast.contract.versions import Version


@click.command()
@click.option("--output", metavar="F", help="The file to write.  [default: standard output]")
@click.option("--contract", type=click.Choice((1, 2)), default=2, show_default=True)
@config_option
def command(config_file: Path | None, output: str | None, contract: "Version") -> None:
    """Print models.json: every feed, with its schedule and what it provides.

    \b
    Example:
      sondecast catalogue --output data/models.json
    """
    from sondecast.config import load_config
    from sondecast.feeds.overrides import configured_feeds
    from sondecast.outputs import CATALOGUE, write_output
    from sondecast.soaring.build.catalogue import encode_catalogue

    content = encode_catalogue(configured_feeds(load_config(config_file)).values(), contract)
    if output is None:
        click.echo(content.decode(), nl=False)
        return
    path = user_path(output)
    path = path / "models.json" if path.is_dir() else path
    write_output(path, content, CATALOGUE)
    click.echo(f"Wrote {path}.")
