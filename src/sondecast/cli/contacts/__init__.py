"""``sondecast contacts``: the group of commands for radio logs."""

import click

from sondecast.cli.contacts.backfill import enrich, skill
from sondecast.cli.contacts.logs import export, import_logs, list_logs, remove


@click.group(commands=[import_logs, enrich, export, skill, list_logs, remove])
def command() -> None:
    """Keep the contacts of your logs, and learn how each one happened.

    \b
    Example:
      sondecast contacts import contest.log rover.adi
      sondecast contacts enrich
      sondecast contacts export --format csv > contacts.csv
    """
