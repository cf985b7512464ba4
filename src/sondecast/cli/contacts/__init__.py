"""``sondecast contacts``: the group of commands for radio logs."""

import click

from sondecast.cli.contacts.backfill import enrich, skill
from sondecast.cli.contacts.logs import export, import_logs, list_logs, remove


@click.group()
def command() -> None:
    """Keep the contacts of your logs, and learn how each one happened.

    \b
    Example:
      sondecast contacts import contest.log rover.adi
      sondecast contacts enrich
      sondecast contacts export --format csv > contacts.csv
    """


command.add_command(import_logs)
command.add_command(enrich)
command.add_command(export)
command.add_command(skill)
command.add_command(list_logs)
command.add_command(remove)
